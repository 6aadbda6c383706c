/* Decodes a window of a JPEG file with libjpeg-turbo, whose errors leave by longjmp. */
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "codecs/jpeg/jpeg.h"
#include "kernels/color/space.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h> /* after jpeglib.h, on whose version its codes depend */

#if !defined(LIBJPEG_TURBO_VERSION_NUMBER) || LIBJPEG_TURBO_VERSION_NUMBER < 2001000
#error "libjpeg-turbo 2.1 or later is needed: older ones crop and skip wrongly"
#endif

enum {
    /* libjpeg gives up smooth upsampling for rows of very few samples. */
    MIN_COLUMNS = 16,
    /* To a row that is aligned like this, libjpeg-turbo writes past the cache. */
    STREAMING_ALIGNMENT = 16,
};

typedef struct {
    struct jpeg_decompress_struct jpeg; /* first, so that callbacks can find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf exit;
    stk_status status;
    stk_decoding *decoding;
    enum { IN_HEADER, IN_PIXELS, IN_TRAILER } stage;
    bool lacks_end_marker;
} decoder;

static _Noreturn void leave(decoder *d, stk_status status)
{
    d->status = status;
    longjmp(d->exit, 1);
}

static void *scratch(decoder *d, size_t bytes)
{
    void *memory = stk_window_scratch(d->decoding, bytes);
    if (!memory)
        leave(d, STK_ERROR_MEMORY);
    return memory;
}

/* Errors and warnings. In a file with no end marker, each of them means that more is missing. */

/* If that is allowed, libjpeg goes on as if the missing coefficients were zero. */
static void note_early_end(decoder *d)
{
    const stk_status status = stk_end_early(d->decoding);
    if (status != STK_OK)
        leave(d, status);
}

static _Noreturn void on_error(j_common_ptr jpeg)
{
    decoder *d = (decoder *)jpeg;
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);

    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        leave(d, stk_fail_decoder_memory(d->decoding->image));
    if (d->lacks_end_marker && d->stage == IN_HEADER)
        leave(d, stk_fail_cut_short(d->decoding->image));
    if (d->lacks_end_marker)
        leave(d, stk_end_early(d->decoding));
    if (d->stage != IN_TRAILER)
        leave(d, stk_fail_damaged(d->decoding->image, "%s", text));
    stk_warn_of_damage(d->decoding, text);
    leave(d, STK_OK);
}

static void on_message(j_common_ptr jpeg, int trace_level)
{
    decoder *d = (decoder *)jpeg;
    const int code = jpeg->err->msg_code;
    if (trace_level >= 0)
        return;
    if (code == JWRN_JPEG_EOF) {
        d->lacks_end_marker = true;
        return;
    }
    if (d->stage == IN_HEADER || code == JWRN_NOT_SEQUENTIAL)
        return; /* sloppy headers do no harm to pixels */
    if (d->lacks_end_marker) {
        note_early_end(d);
        return;
    }

    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    stk_warn_of_damage(d->decoding, text);
}

static void on_progress(j_common_ptr jpeg)
{
    decoder *d = (decoder *)jpeg;
    const stk_status status = stk_check_limit(STK_LIMIT_JPEG_SCANS, d->jpeg.input_scan_number);
    if (status != STK_OK)
        leave(d, status);
}

/* A progressive file's coefficients take megabytes, which malloc would map anew for each image.
 * These two replace libjpeg's "virtual arrays" with plain ones in scratch memory. */

static jvirt_barray_ptr request_blocks(j_common_ptr jpeg, int pool, boolean clear, JDIMENSION width,
                                       JDIMENSION height, JDIMENSION rows_at_once)
{
    (void)pool, (void)rows_at_once;
    const size_t bytes = sizeof(JBLOCK) * width * height;
    JBLOCKROW blocks = scratch((decoder *)jpeg, bytes);
    JBLOCKARRAY rows = scratch((decoder *)jpeg, sizeof(JBLOCKROW) * height);

    if (clear)
        memset(blocks, 0, bytes);
    for (size_t y = 0; y < height; y++)
        rows[y] = blocks + y * width;
    return (jvirt_barray_ptr)rows;
}

static JBLOCKARRAY access_blocks(j_common_ptr jpeg, jvirt_barray_ptr rows, JDIMENSION first,
                                 JDIMENSION count, boolean writable)
{
    (void)jpeg, (void)count, (void)writable;
    return (JBLOCKARRAY)rows + first;
}

/* Decoding. */

static void read_header(decoder *d)
{
    struct jpeg_decompress_struct *jpeg = &d->jpeg;
    const stk_encoded_image *image = d->decoding->image;

    jpeg_create_decompress(jpeg);
    jpeg->mem->request_virt_barray = request_blocks;
    jpeg->mem->access_virt_barray = access_blocks;
    jpeg->progress = &d->progress;
    jpeg_mem_src(jpeg, image->bytes, image->size);
    jpeg_read_header(jpeg, TRUE);

    if (jpeg->image_height != image->height || jpeg->image_width != image->width)
        leave(d, stk_fail_damaged(image, "its header is ambiguous"));
    if (d->lacks_end_marker)
        leave(d, stk_fail_cut_short(image));
    d->lacks_end_marker =
        !stk_jpeg_has_end_marker(jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer);
    if (d->lacks_end_marker && d->decoding->allow_truncated) /* or the scans before it are lost */
        jpeg->src->bytes_in_buffer =
            stk_jpeg_trim_cut_segment(jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer);
    d->stage = IN_PIXELS;
}

static J_COLOR_SPACE choose_color_space(const struct jpeg_decompress_struct *jpeg, stk_color color)
{
    if (jpeg->num_components == 4)
        return JCS_CMYK;
    return color == STK_GRAY ? JCS_GRAYSCALE : color == STK_BGR ? JCS_EXT_BGR : JCS_RGB;
}

/* Whether the scans that were read cover every bit of every component. */
static bool has_all_scans(const struct jpeg_decompress_struct *jpeg)
{
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table)
            return false;
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
            if (jpeg->coef_bits[c][k] != 0)
                return false;
    }
    return true;
}

/* Narrows the rows that libjpeg makes, and gives the column at which they start. */
static int64_t crop_columns(decoder *d)
{
    const stk_decoding *window = d->decoding;

    /* libjpeg treats the crop's edges as the image's. That shows a pixel deep where it upsamples,
     * and blocks deep where it makes up for missing scans. */
    if (!has_all_scans(&d->jpeg))
        return 0;
    const int margin = d->jpeg.max_h_samp_factor > 1;
    const int64_t wanted_end = window->left + window->width + margin;
    const int64_t end = STK_MIN(STK_MAX(wanted_end, MIN_COLUMNS), window->image->width);
    const int64_t start = STK_MAX(STK_MIN(window->left - margin, end - MIN_COLUMNS), 0);

    JDIMENSION first = (JDIMENSION)start, count = (JDIMENSION)(end - start);
    jpeg_crop_scanline(&d->jpeg, &first, &count);
    return first;
}

static void read_window(decoder *d, uint8_t *buffer, int64_t first_column)
{
    struct jpeg_decompress_struct *jpeg = &d->jpeg;
    const stk_decoding *window = d->decoding;
    const bool is_cmyk = jpeg->out_color_space == JCS_CMYK;
    const bool converts = is_cmyk || window->color == STK_YCBCR;
    const bool fits = !converts && jpeg->output_width == window->width;
    uint8_t *wanted = buffer + (window->left - first_column) * jpeg->output_components;

    if (window->top > 0)
        jpeg_skip_scanlines(jpeg, (JDIMENSION)window->top);
    for (int64_t y = 0; y < window->height; y++) {
        uint8_t *row = stk_window_row(window, y);
        if (fits && (uintptr_t)row % STREAMING_ALIGNMENT != 0) {
            jpeg_read_scanlines(jpeg, &row, 1);
            continue;
        }
        jpeg_read_scanlines(jpeg, &buffer, 1);
        if (is_cmyk)
            stk_inverted_cmyk_to_rgb(wanted, wanted, window->width);
        if (converts)
            stk_convert_rgb(row, window->color, wanted, window->width);
        else
            memcpy(row, wanted, (size_t)window->width * stk_pixel_size(window));
    }
}

/* Compressed data that runs out early or is left over is often the only sign of damage. */
static void read_to_end(decoder *d, uint8_t *buffer)
{
    while (d->jpeg.output_scanline < d->jpeg.output_height)
        jpeg_read_scanlines(&d->jpeg, &buffer, 1);
    d->stage = IN_TRAILER;
    jpeg_finish_decompress(&d->jpeg);
}

static stk_status decode_or_leave(decoder *d, stk_color color)
{
    struct jpeg_decompress_struct *jpeg = &d->jpeg;

    read_header(d);
    jpeg->out_color_space = choose_color_space(jpeg, color);
    jpeg_start_decompress(jpeg); /* reads all scans, if there are several */

    /* Arithmetic coding may drop its last bytes, so it cannot tell that some are missing. */
    if (d->lacks_end_marker && (jpeg->arith_code || !has_all_scans(jpeg)))
        note_early_end(d);

    const int64_t first_column = crop_columns(d);
    const size_t row_bytes = (size_t)jpeg->output_width * (size_t)jpeg->output_components;
    const size_t misalignment = STREAMING_ALIGNMENT / 2;
    uint8_t *buffer = (uint8_t *)scratch(d, misalignment + row_bytes) + misalignment;

    read_window(d, buffer, first_column);
    if (d->lacks_end_marker || jpeg->output_scanline == jpeg->output_height)
        read_to_end(d, buffer);
    return STK_OK;
}

/* The decoder lives in the caller's frame, where longjmp leaves it intact. */
static stk_status decode_and_catch(decoder *d, stk_color color)
{
    if (setjmp(d->exit))
        return d->status;
    return decode_or_leave(d, color);
}

stk_status stk_libjpeg_decode(stk_decoding *decoding, stk_color color)
{
    decoder d = {.decoding = decoding, .progress.progress_monitor = on_progress};
    d.jpeg.err = jpeg_std_error(&d.errors);
    d.errors.error_exit = on_error;
    d.errors.emit_message = on_message;

    const stk_status status = decode_and_catch(&d, color);
    jpeg_destroy_decompress(&d.jpeg);
    return status;
}
