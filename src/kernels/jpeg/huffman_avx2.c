/* The same loops, with BMI2's shifts. */
#include "kernels/jpeg/huffman_loops.h"

const stk_huffman_kernels stk_huffman_kernels_avx2 = {walk, interleave};
