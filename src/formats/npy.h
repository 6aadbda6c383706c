/* NumPy's npy format, versions 1 to 3: a header, and then the elements of one array. */
#ifndef STK_FORMATS_NPY_H
#define STK_FORMATS_NPY_H

#include <stoker/types.h>

typedef struct stk_npy {
    stk_tensor array; /* with the strides that it is stored with, and no data */
    int64_t offset;   /* of the first element in the file */
    bool fortran_order;
    bool swapped; /* its byte order is not this machine's */
} stk_npy;

enum { STK_NPY_PREFIX = 12 };

/* How long the header is, from the first STK_NPY_PREFIX bytes of a file, or all of a shorter one.
 * It is no longer than the file. */
stk_status stk_npy_measure(const void *start, int64_t file_size, int64_t *header_size);

/* Takes a file's start, to the header's end. Fails unless the file holds all the elements. */
stk_status stk_npy_parse(const void *start, int64_t file_size, stk_npy *npy);

/* Whether the stored elements can be used as they are. If not, the second makes them so. */
bool stk_npy_is_native(const stk_npy *npy);
void stk_npy_make_native(const stk_npy *npy, void *elements, int64_t bytes);

#endif
