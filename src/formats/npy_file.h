/* Reading the array in an npy file, or a region of it, in few reads. */
#ifndef STK_FORMATS_NPY_FILE_H
#define STK_FORMATS_NPY_FILE_H

#include "formats/npy.h"

#include <stoker/storage.h>

stk_status stk_npy_read_header(const stk_file *file, stk_npy *npy);

enum { STK_NPY_BUFFER_SIZE = 1 << 20 };

/* Fills the view `to` with the region of its shape at `origin`, which lies inside the array and is
 * not empty. `buffer` is aligned, and as large as the array or else STK_NPY_BUFFER_SIZE. */
stk_status stk_npy_read_region(const stk_file *file, const stk_npy *npy, const int64_t *origin,
                               const stk_tensor *to, void *buffer);

#endif
