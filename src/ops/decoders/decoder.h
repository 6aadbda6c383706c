/* What the image decoders share. They differ only in how they choose a window. */
#ifndef STK_OPS_DECODERS_DECODER_H
#define STK_OPS_DECODERS_DECODER_H

#include "codecs/image.h"
#include "codecs/jpeg/packet.h"

#include <stoker/op.h>

/* Comes first in each decoder's arguments. */
typedef struct stk_decoder_args {
    stk_color output_type;
} stk_decoder_args;

extern const stk_param stk_decoder_params[];

typedef struct stk_decoder_job {
    stk_encoded_image image;
    int64_t top, left; /* of the operator's window */

    bool is_compressed; /* of a mixed node's packet; if not, it is the pixels */
    stk_jpeg_jobs jpeg;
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
stk_status stk_decoder_pack(stk_workspace *ws);
stk_status stk_decoder_unpack(stk_workspace *ws, const void *job);

/* What `run` and `pack` share. The window is that of output 0, and has no pixels yet. */
stk_decoding stk_decoder_window(stk_workspace *ws);
/* Decodes to dense pixels on the CPU. The window may be empty. */
stk_status stk_decoder_decode(stk_workspace *ws, stk_decoding *window, uint8_t *pixels);
void stk_decoder_warn_of_index(stk_workspace *ws, struct stk_index_store *index);

#endif
