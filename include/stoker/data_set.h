/* A data set of the program's own, for the `source` argument of two readers: "readers.indexed"
 * reads arrays in place, and "readers.indexed_items" asks a callback for each sample. */
#ifndef STOKER_DATA_SET_H
#define STOKER_DATA_SET_H

#include <stoker/op.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stk_rows {
    stk_tensor first; /* sample 0; its layout is ignored */
    int64_t stride;   /* in bytes, from each sample to the next */
} stk_rows;

/* It, and all that it points to, must last until the pipeline has stopped. */
typedef struct stk_data_set {
    size_t size;
    int64_t length;
    int output_count;

    const stk_rows *arrays; /* one for each output */

    /* Or this, which gets one sample at a time, and calls stk_give_item() for each output. */
    stk_status (*read)(void *context, int64_t index, stk_workspace *ws);
    void *context;
    /* Optional: around the reads of a batch, such as for a lock. `leave` gets what `enter` gave. */
    int (*enter)(void *context);
    void (*leave)(void *context, int entered);
} stk_data_set;

/* Copies `item`, but not its layout, to an output. */
STK_API stk_status stk_give_item(stk_workspace *ws, int output, const stk_tensor *item);

#ifdef __cplusplus
}
#endif
#endif
