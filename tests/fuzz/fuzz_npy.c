/* Any bytes as an npy file. If they are accepted, every element lies inside them. */
#include "formats/npy.h"
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    stk_npy npy;

    if (stk_npy_parse(bytes, (int64_t)size, &npy) != STK_OK) {
        REQUIRE(strstr(stk_last_error(), "npy"));
        return 0;
    }
    const size_t array_size = stk_tensor_bytes(&npy.array);
    REQUIRE((size_t)npy.offset + array_size <= size);
    if (array_size == 0)
        return 0;

    stk_tensor dense = npy.array;
    npy.array.data = memcpy(malloc(array_size), bytes + npy.offset, array_size);
    stk_npy_make_native(&npy, npy.array.data, (int64_t)array_size);
    dense.data = malloc(array_size);
    stk_tensor_set_dense_strides(&dense);
    stk_tensor_copy(&dense, &npy.array);
    free(dense.data);
    free(npy.array.data);
    return 0;
}
