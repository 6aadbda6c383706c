#include "ops/decoders/decoder.h"

#include "codecs/codec.h"
#include "codecs/index/store.h"
#include "kernels/convert/convert.h"
#include "ops/common/arguments.h"
#include "ops/common/scratch.h"
#include "ops/decoders/encoded_input.h"
#include "ops/decoders/rescale.h"
#include "ops/geometry/window.h"

static const stk_param common_params[] = {
    STK_PARAM(COLOR, stk_decoder_args, output_type, .value = STK_RGB,
              .doc = "Colour space of the result. `GRAY` has one channel, which for a colour JPEG "
                     "is its stored luma; `YCbCr` is BT.601 in the studio range. `ANY_DATA` gives "
                     "grey or RGB as the file has it, and is alone in keeping alpha."),
    STK_PARAM(
        TYPE, stk_decoder_args, dtype, .value = STK_UINT8,
        .doc = "Element type of the result. White is the greatest value of an integer type, and 1 "
               "in a float. `UINT16` keeps 16-bit samples exactly, and `UINT8` their high 8 bits."),
    STK_PARAM(BOOL, stk_decoder_args, allow_truncated,
              .doc = "Whether a file that ends among its pixels gives the full size and a warning, "
                     "and not an error. What is missing is grey in a JPEG, and otherwise zero."),
    STK_PARAM(BOOL, stk_decoder_args, palette_indices,
              .doc = "For masks: gives one channel of indices into the palette, or of a grey "
                     "image's values, which `dtype` does not scale. Any other image is an error."),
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

#define ORIENTATION_PARAM(default_)                                                                \
    STK_PARAM(BOOL, stk_decoder_args, adjust_orientation, .value = (default_),                     \
              .doc = "Whether to turn the image upright, as its EXIF orientation tells. "          \
                     "Windows are then those of the upright image.")

const stk_param stk_decoder_params[] = {
    STK_ALL_OF(common_params),
    ORIENTATION_PARAM(false),
    {0},
};

const stk_param stk_experimental_decoder_params[] = {
    STK_ALL_OF(common_params),
    ORIENTATION_PARAM(true),
    {0},
};

enum { H, W, C };

static stk_color color_of(const stk_decoder_args *args)
{
    return args->palette_indices ? STK_GRAY : args->output_type;
}

static stk_status check_args(const stk_workspace *ws)
{
    const stk_decoder_args *args = stk_args(ws);
    const bool wants_color = args->output_type != STK_GRAY && args->output_type != STK_ANY_COLOR;

    if (args->dtype == STK_BOOL)
        return stk_fail(STK_ERROR_ARGUMENT, "'dtype' must be a type of number, but got bool");
    if (args->palette_indices && stk_given(ws, &args->output_type) && wants_color)
        return stk_fail(STK_ERROR_ARGUMENT, "'palette_indices' gives one channel, so 'output_type' "
                                            "must be GRAY, ANY_DATA or left out");
    return STK_OK;
}

/* Labels must come out as they are. */
static stk_status check_mask(const stk_encoded_image *image, stk_type type)
{
    const int bits = image->is_deep && !image->has_palette ? 16 : 8;

    if (!image->has_palette && image->channels > 2)
        return stk_fail(STK_ERROR_DATA,
                        "'palette_indices' needs an image with a palette or a grey one, but got a "
                        "%s file in colour",
                        image->codec->name);
    if (!stk_holds_samples(type, bits))
        return stk_fail(STK_ERROR_DATA,
                        "the mask's values have %d bits, which a 'dtype' of %s cannot hold", bits,
                        stk_type_name(type));
    return STK_OK;
}

static stk_status describe(stk_workspace *ws, stk_choose_window *choose, const int64_t size[2],
                           int channels, stk_region *window)
{
    const stk_decoder_args *args = stk_args(ws);
    const stk_tensor plane = {
        .type = STK_UINT8, .ndim = 2, .shape = {size[H], size[W]}, .layout = "HW"};

    STK_TRY(choose(ws, &plane, window));
    STK_TRY(stk_window_check_inside(&plane, window));

    const int64_t shape[] = {window->shape[H], window->shape[W],
                             stk_color_channels(color_of(args), channels)};
    stk_tensor_set_layout(stk_shape_output(ws, 0, args->dtype, 3, shape), "HWC");
    return STK_OK;
}

stk_status stk_decoder_infer(stk_workspace *ws, stk_choose_window *choose)
{
    const int64_t size[] = {STK_UNKNOWN, STK_UNKNOWN};
    stk_region window;

    STK_TRY(check_args(ws));
    STK_TRY(stk_check_encoded_input(ws));
    return describe(ws, choose, size, STK_UNKNOWN, &window);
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

    STK_TRY(stk_index_open(stk_workspace_options(ws), &index));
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
    const stk_decoder_args *args = stk_args(ws);
    stk_decoder_job *job = stk_job(ws);
    stk_region window;
    int64_t size[2];

    STK_TRY(stk_read_encoded_input(ws, &job->image));
    STK_TRY(stk_check_image_size(&job->image));
    if (args->palette_indices)
        STK_TRY(check_mask(&job->image, args->dtype));
    job->orientation =
        args->adjust_orientation ? stk_read_orientation(&job->image) : (stk_orientation){0};
    stk_upright_size(&job->image, job->orientation, size);
    STK_TRY(describe(ws, choose, size, job->image.channels, &window));
    job->top = window.origin[H];
    job->left = window.origin[W];
    return STK_OK;
}

stk_decoding stk_decoder_window(stk_workspace *ws)
{
    const stk_decoder_args *args = stk_args(ws);
    const stk_decoder_job *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);
    const int64_t *origin = stk_output_origin(ws);
    const bool gives_indices = args->palette_indices && job->image.has_palette;
    const bool is_deep = job->image.is_deep && args->dtype != STK_UINT8 && !gives_indices;

    return (stk_decoding){
        .image = &job->image,
        .top = job->top + origin[H],
        .left = job->left + origin[W],
        .height = out->shape[H],
        .width = out->shape[W],
        .color = color_of(args),
        .is_deep = is_deep,
        .gives_indices = gives_indices,
        .gives_labels = args->palette_indices,
        .allow_truncated = args->allow_truncated,
        .row_stride = out->shape[W] * out->shape[C] * (is_deep ? 2 : 1),
        .scratch = stk_codec_scratch,
        .context = ws,
        .index = stk_state(ws),
    };
}

/* From the decoded window to another type. */
static void convert(const stk_decoder_args *args, void *to, const stk_decoding *window,
                    stk_type type)
{
    const int64_t count = window->height * window->row_stride / (int64_t)stk_type_size(type);

    if (args->palette_indices)
        stk_convert(to, args->dtype, window->pixels, type, count);
    else
        stk_rescale_samples(to, args->dtype, window->pixels, type, count, window->color);
}

stk_status stk_decoder_decode(stk_workspace *ws, stk_decoding *window, void *pixels)
{
    const stk_decoder_args *args = stk_args(ws);
    const stk_decoder_job *job = stk_job(ws);
    const stk_type type = window->is_deep ? STK_UINT16 : STK_UINT8;

    if (window->height == 0 || window->width == 0)
        return STK_OK;
    window->pixels = type == args->dtype
                         ? pixels
                         : stk_scratch(ws, (size_t)(window->height * window->row_stride));
    if (!window->pixels)
        return STK_ERROR_MEMORY;
    STK_TRY(stk_decode_upright(window, job->orientation));
    if (type != args->dtype)
        convert(args, pixels, window, type);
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
