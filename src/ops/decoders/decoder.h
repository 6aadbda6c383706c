/* What the image decoders share. They differ only in how they choose a window. */
#ifndef STK_OPS_DECODERS_DECODER_H
#define STK_OPS_DECODERS_DECODER_H

#include "codecs/image.h"

#include <stoker/op.h>

/* Comes first in each decoder's arguments. */
typedef struct stk_decoder_args {
    stk_color output_type;
} stk_decoder_args;

extern const stk_param stk_decoder_params[];

typedef struct stk_decoder_job {
    stk_encoded_image image;
    int64_t top, left; /* of the operator's window */
} stk_decoder_job;

/* Chooses a window of `plane`, which has the layout "HW", the image's size and no data. */
typedef stk_status stk_choose_window(stk_workspace *ws, const stk_tensor *plane,
                                     stk_region *window);

stk_status stk_decoder_infer(stk_workspace *ws, stk_choose_window *choose);
/* A decoder's state is the store of the seek index, or NULL. */
stk_status stk_decoder_open(stk_workspace *ws, void **state);
void stk_decoder_close(void *state);
stk_status stk_decoder_setup(stk_workspace *ws, stk_choose_window *choose);
stk_status stk_decoder_run(stk_workspace *ws);

#endif
