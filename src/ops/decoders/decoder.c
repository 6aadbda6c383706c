#include "ops/decoders/decoder.h"

#include "codecs/index/store.h"
#include "ops/decoders/encoded_input.h"
#include "ops/geometry/window.h"

const stk_param stk_decoder_params[] = {
    STK_PARAM(COLOR, stk_decoder_args, output_type, .value = STK_RGB,
              .doc = "Colour space of the result. `GRAY` has one channel, which for a colour JPEG "
                     "is its stored luma; `YCbCr` is BT.601 in the studio range. `ANY_DATA` gives "
                     "grey or RGB as the file has it, and is alone in keeping alpha."),
    STK_HINT(BOOL, affine),
    STK_HINT(INT, device_memory_padding),
    STK_HINT(INT, device_memory_padding_jpeg2k),
    STK_HINT(INT, host_memory_padding),
    STK_HINT(INT, host_memory_padding_jpeg2k),
    STK_HINT(FLOAT, hw_decoder_load),
    STK_HINT(INT, hybrid_huffman_threshold),
    STK_HINT(BOOL, jpeg_fancy_upsampling),
    STK_HINT(BOOL, memory_stats),
    STK_HINT(INT, preallocate_height_hint),
    STK_HINT(INT, preallocate_width_hint),
    STK_HINT(BOOL, split_stages),
    STK_HINT(BOOL, use_chunk_allocator),
    STK_HINT(BOOL, use_fast_idct),
    {0},
};

enum { H, W, C };

static stk_status describe(stk_workspace *ws, stk_choose_window *choose,
                           const stk_encoded_image *image, stk_region *window)
{
    const stk_decoder_args *args = stk_args(ws);
    const stk_tensor plane = {
        .type = STK_UINT8, .ndim = 2, .shape = {image->height, image->width}, .layout = "HW"};

    STK_TRY(choose(ws, &plane, window));
    STK_TRY(stk_window_check_inside(&plane, window));

    const int64_t shape[] = {window->shape[H], window->shape[W],
                             stk_color_channels(args->output_type, image->channels)};
    stk_tensor_set_layout(stk_shape_output(ws, 0, STK_UINT8, 3, shape), "HWC");
    return STK_OK;
}

stk_status stk_decoder_infer(stk_workspace *ws, stk_choose_window *choose)
{
    const stk_encoded_image unknown = {
        .height = STK_UNKNOWN, .width = STK_UNKNOWN, .channels = STK_UNKNOWN};
    stk_region window;

    STK_TRY(stk_check_encoded_input(ws));
    return describe(ws, choose, &unknown, &window);
}

void stk_decoder_warn_of_index(stk_workspace *ws, stk_index_store *index)
{
    const char *warning = stk_index_take_warning(index);

    if (warning)
        stk_warn(ws, "%s", warning);
}

stk_status stk_decoder_open(stk_workspace *ws, void **state)
{
    stk_index_store *index = NULL;

    STK_TRY(stk_index_open(&index));
    *state = index;
    stk_decoder_warn_of_index(ws, index);
    return STK_OK;
}

void stk_decoder_close(void *state)
{
    stk_index_close(state);
}

stk_status stk_decoder_setup(stk_workspace *ws, stk_choose_window *choose)
{
    stk_decoder_job *job = stk_job(ws);
    stk_region window;

    STK_TRY(stk_read_encoded_input(ws, &job->image));
    STK_TRY(stk_check_image_size(&job->image));
    STK_TRY(describe(ws, choose, &job->image, &window));
    job->top = window.origin[H];
    job->left = window.origin[W];
    return STK_OK;
}

static void *scratch(void *ws, size_t bytes)
{
    return stk_scratch(ws, bytes);
}

stk_decoding stk_decoder_window(stk_workspace *ws)
{
    const stk_decoder_args *args = stk_args(ws);
    const stk_decoder_job *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);
    const int64_t *origin = stk_output_origin(ws);

    return (stk_decoding){
        .image = &job->image,
        .top = job->top + origin[H],
        .left = job->left + origin[W],
        .height = out->shape[H],
        .width = out->shape[W],
        .color = args->output_type,
        .row_stride = out->shape[W] * out->shape[C],
        .scratch = scratch,
        .context = ws,
        .index = stk_state(ws),
    };
}

stk_status stk_decoder_decode(stk_workspace *ws, stk_decoding *window, uint8_t *pixels)
{
    if (window->height == 0 || window->width == 0)
        return STK_OK;
    window->pixels = pixels;
    STK_TRY(stk_decode_image(window));
    if (window->warning[0])
        stk_warn(ws, "%s", window->warning);
    stk_decoder_warn_of_index(ws, window->index);
    return STK_OK;
}

stk_status stk_decoder_run(stk_workspace *ws)
{
    stk_decoding window = stk_decoder_window(ws);

    return stk_decoder_decode(ws, &window, stk_output(ws, 0)->data);
}
