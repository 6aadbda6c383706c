/* Another decoder, for the files whose pixels Stoker cannot promise to be Pillow's. A pointer to
 * this is the `fallback` argument of the operator "decoders.image_as_pillow". */
#ifndef STOKER_FALLBACK_H
#define STOKER_FALLBACK_H

#include <stoker/op.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stk_fallback {
    size_t size;
    /* Decodes the file that is input 0 to uint8 RGB pixels, HWC, in memory from stk_scratch().
     * `fault` is what Stoker found wrong with the file, or "". It is called on any thread, maybe on
     * several at once. */
    stk_status (*decode)(void *context, stk_workspace *ws, const char *fault, stk_tensor *pixels);
    void *context;
} stk_fallback;

#ifdef __cplusplus
}
#endif
#endif
