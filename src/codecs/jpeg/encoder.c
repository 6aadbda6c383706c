#include "codecs/jpeg/encoder.h"

#include "base/arith.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h> /* after jpeglib.h, on whose version its codes depend */

enum {
    MCU_SIDE = 16,
    HEADER_BYTES = 2048,
    /* Black and white noise at quality 100 takes under half of this. */
    BYTES_PER_PIXEL = 6,
};

typedef struct {
    struct jpeg_compress_struct jpeg; /* first, so that callbacks can find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf exit;
} encoder;

size_t stk_jpeg_room(int64_t height, int64_t width)
{
    return HEADER_BYTES + BYTES_PER_PIXEL * stk_align_up((size_t)height, MCU_SIDE) *
                              stk_align_up((size_t)width, MCU_SIDE);
}

static _Noreturn void on_error(j_common_ptr jpeg)
{
    longjmp(((encoder *)jpeg)->exit, 1);
}

static void keep_silent(j_common_ptr jpeg)
{
    (void)jpeg;
}

static void leave_buffer_alone(j_compress_ptr jpeg)
{
    (void)jpeg;
}

static boolean on_full_buffer(j_compress_ptr jpeg)
{
    jpeg->err->msg_code = JERR_BUFFER_SIZE;
    on_error((j_common_ptr)jpeg);
}

static void encode_or_leave(encoder *e, const stk_jpeg_encoding *encoding)
{
    struct jpeg_compress_struct *jpeg = &e->jpeg;

    jpeg_create_compress(jpeg);
    jpeg->dest = &e->destination;
    jpeg->image_height = (JDIMENSION)encoding->height;
    jpeg->image_width = (JDIMENSION)encoding->width;
    jpeg->input_components = 3;
    jpeg->in_color_space = JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, encoding->quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    for (int64_t y = 0; y < encoding->height; y++) {
        JSAMPROW row = (JSAMPROW)encoding->pixels + y * encoding->width * 3;
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
}

static stk_status report(encoder *e)
{
    char text[JMSG_LENGTH_MAX];

    e->errors.format_message((j_common_ptr)&e->jpeg, text);
    return stk_fail(e->errors.msg_code == JERR_OUT_OF_MEMORY ? STK_ERROR_MEMORY : STK_ERROR_DATA,
                    "cannot encode the image as JPEG: %s", text);
}

/* The encoder lives in the caller's frame, where longjmp leaves it intact. */
static stk_status encode_and_catch(encoder *e, const stk_jpeg_encoding *encoding)
{
    if (setjmp(e->exit))
        return report(e);
    encode_or_leave(e, encoding);
    return STK_OK;
}

stk_status stk_encode_jpeg(stk_jpeg_encoding *encoding)
{
    encoder e = {
        .destination.next_output_byte = encoding->file,
        .destination.free_in_buffer = stk_jpeg_room(encoding->height, encoding->width),
        .destination.init_destination = leave_buffer_alone,
        .destination.empty_output_buffer = on_full_buffer,
        .destination.term_destination = leave_buffer_alone,
    };
    e.jpeg.err = jpeg_std_error(&e.errors);
    e.errors.error_exit = on_error;
    e.errors.output_message = keep_silent;

    const stk_status status = encode_and_catch(&e, encoding);
    encoding->size = (size_t)(e.destination.next_output_byte - encoding->file);
    jpeg_destroy_compress(&e.jpeg);
    return status;
}
