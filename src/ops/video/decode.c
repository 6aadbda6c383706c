/* The stages that follow each video operator; see media/stages.h. */
#include "ops/video/decode.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/limit.h"
#include "media/backend.h"
#include "ops/common/describe.h"

#include <stdlib.h>
#include <stoker/stoker.h>

static const stk_clip *clip_of(const stk_workspace *ws)
{
    return stk_input(ws, 0)->data;
}

/* Listing. */

static stk_status infer_numbers(stk_workspace *ws)
{
    stk_tensor_set_layout(stk_shape_output(ws, 0, STK_INT64, 1, NULL), "F");
    return STK_OK;
}

static stk_status list_frames(stk_workspace *ws)
{
    const stk_clip *clip = clip_of(ws);

    stk_view_output(ws, 0, 0,
                    &(stk_tensor){stk_clip_frames(clip),
                                  STK_INT64,
                                  1,
                                  {clip->frame_count},
                                  .strides = {sizeof(int64_t)},
                                  .layout = "F"});
    return STK_OK;
}

const stk_op stk_list_frames_op = {
    .size = sizeof(stk_op),
    .name = "list_frames",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .traits = STK_OP_OWN_MEMORY,
    .infer = infer_numbers,
    .run = list_frames,
};

/* Decoding. Each input after the clip is one frame's number or a vector of them, for an output. */

typedef struct {
    const stk_media_backend *backend;
    void *decoder;
} thread_state;

static stk_status open_stage(stk_workspace *ws, void **state)
{
    (void)ws;
    return stk_find_media_backend("video", (const stk_media_backend **)state);
}

static stk_status open_thread(stk_workspace *ws, void **state)
{
    thread_state *own = *state = stk_calloc(1, sizeof *own);

    if (own)
        own->backend = stk_state(ws);
    return own ? STK_OK : STK_ERROR_MEMORY;
}

static void close_thread(void *state)
{
    const thread_state *own = state;

    if (own)
        own->backend->close_decoder(own->decoder);
    stk_free(own);
}

static void describe(stk_workspace *ws, int64_t height, int64_t width)
{
    const stk_frame_args *args = stk_args(ws);

    for (int i = 0; i < stk_output_count(ws); i++) {
        const stk_tensor *numbers = stk_input(ws, i + 1);
        const int64_t shape[] = {numbers->shape[0], height, width, stk_frame_channels(args)};
        const int dropped = numbers->ndim == 0;
        stk_tensor_set_layout(stk_shape_output(ws, i, args->dtype, 4 - dropped, shape + dropped),
                              dropped ? "HWC" : "FHWC");
    }
}

static stk_status infer(stk_workspace *ws)
{
    describe(ws, STK_UNKNOWN, STK_UNKNOWN);
    return STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    const stk_clip *clip = clip_of(ws);
    const bool transposes = clip->orientation.transposes;

    describe(ws, transposes ? clip->width : clip->height, transposes ? clip->height : clip->width);
    return STK_OK;
}

stk_tensor stk_stored_view(const stk_tensor *output, stk_orientation orientation)
{
    enum { F, H, W, C };
    const int shift = 4 - output->ndim;
    const int axes[] = {F, orientation.transposes ? W : H, orientation.transposes ? H : W, C};
    stk_tensor view = {.data = output->data, .type = output->type, .ndim = 4, .shape = {1}};

    for (int axis = shift; axis < 4; axis++) {
        view.shape[axis] = output->shape[axes[axis] - shift];
        view.strides[axis] = output->strides[axes[axis] - shift];
    }
    if (orientation.flips_y)
        stk_tensor_reverse(&view, H);
    if (orientation.flips_x)
        stk_tensor_reverse(&view, W);
    return view;
}

stk_clip_decoding stk_start_decoding(stk_workspace *ws)
{
    const stk_clip *clip = clip_of(ws);
    const stk_tensor *out = stk_output(ws, 0);
    const stk_color color = ((const stk_frame_args *)stk_args(ws))->image_type;
    const stk_orientation turn = clip->orientation;
    const int y = out->ndim - (turn.transposes ? 2 : 3), x = out->ndim - (turn.transposes ? 3 : 2);
    const int64_t *origin = stk_output_origin(ws);

    return (stk_clip_decoding){
        .ws = ws,
        .clip = clip,
        .cutter = {ws,
                   {clip->height, clip->width},
                   .origin = {turn.flips_y ? clip->height - origin[y] - out->shape[y] : origin[y],
                              turn.flips_x ? clip->width - origin[x] - out->shape[x] : origin[x]},
                   .shape = {out->shape[y], out->shape[x]},
                   .keeps_values = color == STK_YCBCR || color == STK_GRAY},
        .height = out->shape[y],
        .width = out->shape[x],
        .white = out->type == STK_UINT8    ? UINT8_MAX
                 : out->type == STK_UINT16 ? UINT16_MAX
                                           : clip->float_white,
    };
}

static int by_frame(const void *one, const void *other)
{
    const int64_t a = ((const stk_frame_slot *)one)->frame,
                  b = ((const stk_frame_slot *)other)->frame;

    return (a > b) - (a < b);
}

/* Also gives the frames that are to be decoded. */
static stk_status list_slots(stk_clip_decoding *d, stk_ints *frames)
{
    int64_t count = 0;

    for (int i = 1; i < stk_input_count(d->ws); i++)
        count += stk_tensor_volume(stk_input(d->ws, i));
    STK_TRY(stk_check_limit(STK_LIMIT_CLIP_FRAMES, count));
    d->slots = stk_scratch(d->ws, (size_t)count * sizeof *d->slots);
    int64_t *numbers = stk_scratch(d->ws, 2 * (size_t)count * sizeof *numbers);
    if (!d->slots || !numbers)
        return STK_ERROR_MEMORY;
    for (int i = 1; i < stk_input_count(d->ws); i++) {
        const stk_tensor *in = stk_input(d->ws, i);
        for (int64_t place = 0; place < stk_tensor_volume(in); place++, d->slot_count++) {
            numbers[d->slot_count] = ((const int64_t *)in->data)[place];
            d->slots[d->slot_count] = (stk_frame_slot){numbers[d->slot_count], place, i - 1};
        }
    }
    qsort(d->slots, (size_t)count, sizeof *d->slots, by_frame);
    *frames = stk_sort_frames((stk_ints){numbers, count}, numbers + count);
    return STK_OK;
}

static stk_status put_everywhere(stk_clip_decoding *d, int64_t frame,
                                 const stk_frame_window *window, const stk_yuv_matrix *matrix)
{
    const stk_frame_slot *slot = bsearch(&(stk_frame_slot){.frame = frame}, d->slots,
                                         (size_t)d->slot_count, sizeof *slot, by_frame);

    while (slot && slot > d->slots && slot[-1].frame == frame)
        slot--;
    for (; slot && slot < d->slots + d->slot_count && slot->frame == frame; slot++)
        STK_TRY(d->put(d, *slot, window, matrix));
    return STK_OK;
}

static stk_status take_frame(void *context, const stk_video_frame *frame)
{
    stk_clip_decoding *d = context;
    const stk_frame_args *args = stk_args(d->ws);
    const stk_yuv_matrix matrix = stk_frame_matrix(frame, args->image_type, args->dtype, d->white);
    stk_frame_window window;

    STK_TRY(stk_cut_planes(&d->cutter, frame, &window));
    return put_everywhere(d, frame->number, &window, &matrix);
}

stk_status stk_decode_clip(stk_clip_decoding *d)
{
    thread_state *own = stk_thread_state(d->ws);
    const stk_yuv_matrix fill = stk_fill_matrix(d->clip->fill, d->white);
    stk_decode_request request = {.size = sizeof request,
                                  .packets = (const char *)d->clip + d->clip->packets,
                                  .video = d->clip->video,
                                  .max_pixels = stk_workspace_options(d->ws)->max_pixels,
                                  .visit = take_frame,
                                  .context = d};

    STK_TRY(list_slots(d, &request.frames));
    if (request.frames.count > 0)
        STK_TRY(own->backend->decode(&own->decoder, &request));
    return put_everywhere(d, STK_FILL_FRAME, NULL, &fill);
}

typedef struct {
    stk_clip_decoding base;
    void *unturned; /* room for a frame that is yet to be turned */
    uint8_t *zeros;
} cpu_decoding;

static stk_status convert_frame(stk_clip_decoding *d, stk_frame_slot slot,
                                const stk_frame_window *window, const stk_yuv_matrix *matrix)
{
    const cpu_decoding *self = (const cpu_decoding *)d;
    const stk_frame_window from =
        window ? *window
               : (stk_frame_window){.image.planes = {self->zeros, self->zeros, self->zeros}};
    const stk_tensor all = stk_stored_view(stk_output(d->ws, slot.output), d->clip->orientation);
    const stk_tensor place = {(char *)all.data + slot.place * all.strides[0], all.type, 3,
                              .shape = {all.shape[1], all.shape[2], all.shape[3]},
                              .strides = {all.strides[1], all.strides[2], all.strides[3]}};
    stk_tensor dense = place;

    dense.data = self->unturned ? self->unturned : place.data;
    stk_tensor_set_dense_strides(&dense);
    stk_convert_yuv(&dense, &from.image, from.top, from.left, matrix, d->white, stk_simd_level());
    if (self->unturned)
        stk_tensor_copy(&place, &dense);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_frame_args *args = stk_args(ws);
    cpu_decoding self = {.base = stk_start_decoding(ws)};
    const size_t frame_bytes = (size_t)(self.base.height * self.base.width) *
                               (size_t)stk_frame_channels(args) * stk_type_size(args->dtype);

    self.base.put = convert_frame;
    if (!(self.zeros = stk_scratch(ws, (size_t)self.base.width)))
        return STK_ERROR_MEMORY;
    memset(self.zeros, 0, (size_t)self.base.width);
    if (!stk_is_upright(self.base.clip->orientation) &&
        !(self.unturned = stk_scratch(ws, frame_bytes)))
        return STK_ERROR_MEMORY;
    return stk_decode_clip(&self.base);
}

const stk_op stk_decode_frames_op = {
    .size = sizeof(stk_op),
    .name = "decode_frames",
    .min_inputs = 2,
    .max_inputs = INT32_MAX,
    .outputs = 1,
    .params = stk_frame_params,
    .args_size = sizeof(stk_frame_args),
    .job_size = sizeof(stk_packed_clip),
    .traits = STK_OP_LOADS | STK_OP_WINDOWED | STK_OP_GPU_WINDOWS | STK_OP_MORE_OUTPUTS,
    .infer = infer,
    .open = open_stage,
    .open_thread = open_thread,
    .close_thread = close_thread,
    .setup = setup,
    .run = run,
    .pack = stk_pack_clip,
    .unpack = stk_unpack_clip,
};

const stk_stages stk_video_stages = {.list = &stk_list_frames_op, .decode = &stk_decode_frames_op};
