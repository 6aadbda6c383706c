/* Windows of images against libjpeg's and libpng's own, plain decoding of the whole. The encoders
 * here write what Pillow cannot: odd sampling factors, YCCK, arithmetic coding, interlacing. */
#include "base/arith.h"
#include "codecs/image.h"
#include "codecs/index/store.h"
#include "codecs/jpeg/frame.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <stoker/stoker.h>
#include <sys/resource.h>

#include <jpeglib.h>
#include <png.h>

enum { MAX_SIDE = 90, MAX_BYTES = MAX_SIDE * MAX_SIDE * 4, MAX_SCRATCHES = 48 };

typedef struct {
    uint8_t *bytes;
    size_t size;
} file;

typedef struct {
    int64_t height, width, channels;
    uint8_t pixels[MAX_BYTES];
} picture;

static bool chance(stk_random *random, int one_in)
{
    return random_between(random, 1, one_in) == 1;
}

static void draw_picture(stk_random *random, picture *p, int channels)
{
    p->height = random_between(random, 1, chance(random, 4) ? 5 : MAX_SIDE);
    p->width = random_between(random, 1, chance(random, 4) ? 5 : MAX_SIDE);
    p->channels = channels;
    fill_randomly(random, p->pixels, (size_t)(p->height * p->width * channels));
}

/* Noise fills every block to its end. A slope with a little of it is more like a photograph. */
static void soften(stk_random *random, picture *p)
{
    const int64_t noise = random_between(random, 1, 60), slope = random_between(random, 0, 9);
    const int64_t row = p->width * p->channels;

    for (int64_t i = 0; i < p->height * row; i++)
        p->pixels[i] = (uint8_t)(p->pixels[i] % noise + (i / row + i % row / 3) * slope +
                                 i % p->channels * 70);
}

static uint8_t *row_of(picture *p, int64_t y)
{
    return p->pixels + y * p->width * p->channels;
}

static void choose_sampling(stk_random *random, struct jpeg_compress_struct *jpeg)
{
    /* Horizontal and vertical factors of the first component, then of the second. */
    static const int factors[][4] = {{1, 1, 1, 1}, {2, 2, 1, 1}, {2, 1, 1, 1}, {1, 2, 1, 1},
                                     {4, 1, 1, 1}, {1, 4, 1, 1}, {3, 1, 1, 1}, {3, 2, 1, 1},
                                     {2, 2, 2, 1}, {2, 2, 1, 2}, {1, 1, 2, 2}, {4, 1, 2, 1},
                                     {1, 4, 1, 2}, {2, 1, 1, 2}, {2, 2, 2, 2}};
    const int *chosen = factors[random_between(random, 0, STK_COUNT(factors) - 1)];
    for (int c = 0; c < jpeg->num_components; c++) {
        jpeg->comp_info[c].h_samp_factor = c < 2 ? chosen[2 * c] : 1;
        jpeg->comp_info[c].v_samp_factor = c < 2 ? chosen[2 * c + 1] : 1;
    }
}

static void choose_scans(stk_random *random, struct jpeg_compress_struct *jpeg)
{
    static const jpeg_scan_info one_per_component[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}, {1, {3}, 0, 63, 0, 0}};
    if (chance(random, 4)) {
        jpeg_simple_progression(jpeg);
    } else if (chance(random, 8)) {
        jpeg->scan_info = one_per_component;
        jpeg->num_scans = jpeg->num_components;
    }
}

static file random_jpeg(stk_random *random, bool arithmetic)
{
    static const struct {
        J_COLOR_SPACE given, stored;
        int channels;
    } spaces[] = {{JCS_RGB, JCS_YCbCr, 3}, {JCS_RGB, JCS_YCbCr, 3},
                  {JCS_RGB, JCS_RGB, 3},   {JCS_GRAYSCALE, JCS_GRAYSCALE, 1},
                  {JCS_CMYK, JCS_CMYK, 4}, {JCS_CMYK, JCS_YCCK, 4}};
    const int64_t space = random_between(random, 0, STK_COUNT(spaces) - 1);
    picture p;
    draw_picture(random, &p, spaces[space].channels);
    if (chance(random, 2))
        soften(random, &p);

    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    uint8_t *bytes = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_height = (JDIMENSION)p.height;
    jpeg.image_width = (JDIMENSION)p.width;
    jpeg.input_components = (int)p.channels;
    jpeg.in_color_space = spaces[space].given;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, spaces[space].stored);
    jpeg_set_quality(&jpeg, (int)random_between(random, 5, 100), TRUE);
    jpeg.arith_code = arithmetic;
    jpeg.optimize_coding = !arithmetic && chance(random, 2);
    jpeg.restart_interval = chance(random, 3) ? (unsigned)random_between(random, 1, 9) : 0;
    choose_sampling(random, &jpeg);
    choose_scans(random, &jpeg);

    jpeg_start_compress(&jpeg, TRUE);
    for (int64_t y = 0; y < p.height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){row_of(&p, y)}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return (file){bytes, size};
}

static void decode_plainly(file f, bool gray, picture *p)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, f.bytes, f.size);
    jpeg_read_header(&jpeg, TRUE);
    if (jpeg.num_components < 4)
        jpeg.out_color_space = gray ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_start_decompress(&jpeg);
    p->height = jpeg.output_height;
    p->width = jpeg.output_width;
    p->channels = jpeg.output_components;
    for (int64_t y = 0; y < p->height; y++)
        jpeg_read_scanlines(&jpeg, &(JSAMPROW){row_of(p, y)}, 1);
    jpeg_destroy_decompress(&jpeg);

    if (p->channels == 4) {
        p->channels = 3;
        for (int64_t i = 0; i < p->height * p->width * 3; i++) {
            const uint8_t *cmyk = p->pixels + i / 3 * 4;
            p->pixels[i] = (uint8_t)(cmyk[i % 3] * cmyk[3] / 255.0 + 0.5);
        }
    }
}

static file random_png(stk_random *random, picture *p)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    draw_picture(random, p, (int)random_between(random, 1, 4));

    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_set_compression_buffer_size(png, 500); /* many chunks */
    png_set_IHDR(png, info, (png_uint_32)p->width, (png_uint_32)p->height, 8,
                 types[p->channels - 1], chance(random, 2), 0, 0);
    png_write_info(png, info);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (int64_t y = 0; y < p->height; y++)
            png_write_row(png, row_of(p, y));
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    fclose(stream);
    return (file){(uint8_t *)bytes, size};
}

typedef struct {
    guarded blocks[MAX_SCRATCHES];
    int count, allowed;
} scratches;

static void *guarded_scratch(void *context, size_t bytes)
{
    scratches *s = context;
    if (s->count == s->allowed) {
        stk_fail(STK_ERROR_MEMORY, "no scratch");
        return NULL;
    }
    s->blocks[s->count] = guarded_alloc(stk_align_up(bytes, STK_CACHE_LINE), false);
    return s->blocks[s->count++].data;
}

static void draw_span(stk_random *random, int64_t extent, int64_t *start, int64_t *length)
{
    const bool whole = chance(random, 4);
    *start = whole ? 0 : random_between(random, 0, extent - 1);
    *length = whole ? extent : random_between(random, 1, extent - *start);
}

/* Decodes a random window into rows with gaps between them. If there is an `expected` picture,
 * success means the same pixels, untouched gaps and no warning. */
static stk_status decode_window(stk_random *random, const stk_encoded_image *image, stk_color color,
                                picture *expected, int allowed_scratches, stk_index_store *index)
{
    scratches s = {.allowed = allowed_scratches};
    stk_decoding d = {
        .image = image, .color = color, .scratch = guarded_scratch, .context = &s, .index = index};
    draw_span(random, image->height, &d.top, &d.height);
    draw_span(random, image->width, &d.left, &d.width);
    const int channels = stk_color_channels(color, image->channels);
    const int64_t row_bytes = d.width * channels, gap = random_between(random, 0, 2);
    d.row_stride = row_bytes + gap;
    const size_t bytes = (size_t)(d.height * d.row_stride - gap);
    const guarded out = guarded_alloc(bytes, chance(random, 2));
    d.pixels = memset(out.data, 0xa5, bytes);

    const stk_status status = stk_decode_image(&d);
    for (int64_t y = 0; expected && status == STK_OK && y < d.height; y++) {
        const uint8_t *row = d.pixels + y * d.row_stride;
        assert_int_equal(channels, expected->channels);
        assert_memory_equal(row, row_of(expected, d.top + y) + d.left * channels, row_bytes);
        assert_memory_equal(row - gap, "\xa5\xa5", y > 0 ? gap : 0);
        assert_string_equal(d.warning, "");
    }
    guarded_free(out);
    while (s.count > 0)
        guarded_free(s.blocks[--s.count]);
    return status;
}

/* The same for the first `size` bytes of a file, which end at a guard page. */
static stk_status decode_part(stk_random *random, file f, size_t size, stk_color color,
                              picture *expected)
{
    const guarded copy = guarded_alloc(size, false);
    memcpy(copy.data, f.bytes, size);
    stk_encoded_image image;
    stk_status status = stk_read_image_header(&image, copy.data, size);
    if (status == STK_OK && image.height * image.width < 1000000)
        status = decode_window(random, &image, color, expected, MAX_SCRATCHES, NULL);
    guarded_free(copy);
    return status;
}

static size_t random_size(stk_random *random, size_t least, size_t greatest)
{
    return (size_t)random_between(random, (int64_t)least, (int64_t)greatest);
}

TEST(jpeg_windows_equal_the_whole)
{
    for (int trial = 0; trial < 600; trial++) {
        stk_random random = test_random(trial);
        const file f = random_jpeg(&random, chance(&random, 10));
        picture whole;
        decode_plainly(f, chance(&random, 4), &whole);
        const stk_color color = whole.channels == 1 ? STK_GRAY : STK_RGB;
        for (int i = 0; i < 8; i++)
            assert_ok(decode_part(&random, f, f.size, color, &whole));
        free(f.bytes);
    }
}

/* Only our own decoder adds to the index, so an entry shows that it did the work. */
TEST(jpeg_windows_are_the_same_from_an_index)
{
    enum { TRIALS = 4000, INDEX_BYTES = 1 << 16, MOST_PADDING = 60000 };
    int plain = 0, indexed = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        stk_random random = test_random(trial);
        const file f = random_jpeg(&random, false);
        const size_t size = f.size + random_size(&random, 0, MOST_PADDING); /* earns more points */
        uint8_t *padded = memcpy(calloc(size, 1), f.bytes, f.size), *block = calloc(INDEX_BYTES, 1);
        stk_encoded_image image;
        stk_jpeg_frame frame;
        stk_index_store *index;
        picture whole;

        assert_ok(stk_read_image_header(&image, padded, size));
        assert_ok(stk_index_open_block(&index, block, INDEX_BYTES));
        if (stk_jpeg_read_frame(&frame, &image)) {
            plain++;
            decode_plainly(f, chance(&random, 4), &whole);
            const stk_color color = whole.channels == 1 ? STK_GRAY : STK_RGB;
            for (int i = 0; i < 6; i++)
                assert_ok(decode_window(&random, &image, color, &whole, MAX_SCRATCHES, index));
        }
        indexed += (int)stk_index_describe(index).entries;
        stk_index_close(index);
        free(block), free(padded), free(f.bytes);
    }
    assert_in_range(plain, 300, TRIALS);
    assert_in_range(indexed, plain * 9 / 10, plain); /* Some have too little padding. */
}

TEST(jpeg_may_lack_its_end_marker_and_no_more)
{
    for (int trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial);
        const bool arithmetic = chance(&random, 10);
        const file f = random_jpeg(&random, arithmetic);
        picture whole;
        decode_plainly(f, false, &whole);
        for (size_t missing = 1; missing <= 2 && !arithmetic; missing++)
            assert_ok(decode_part(&random, f, f.size - missing, STK_RGB, &whole));

        const size_t sizes[] = {f.size - 4, random_size(&random, 3, f.size - 4)};
        for (size_t i = 0; i < STK_COUNT(sizes); i++)
            assert_fails(decode_part(&random, f, sizes[i], STK_RGB, NULL), STK_ERROR_DATA,
                         "cut short");
        free(f.bytes);
    }
}

TEST(jpeg_that_ends_between_scans_is_cut_short_unless_marked)
{
    int cuts = 0;
    for (int trial = 0; trial < 100; trial++) {
        stk_random random = test_random(trial);
        const file f = random_jpeg(&random, false);
        uint8_t *scan = memmem(f.bytes, f.size, "\xff\xda\0", 3);
        while ((scan = memmem(scan + 1, f.size - (size_t)(scan + 1 - f.bytes), "\xff\xda", 2))) {
            const file shorter = {f.bytes, (size_t)(scan - f.bytes) + 2};
            assert_fails(decode_part(&random, f, shorter.size - 2, STK_RGB, NULL), STK_ERROR_DATA,
                         "cut short");
            scan[1] = JPEG_EOI;
            picture whole;
            decode_plainly(shorter, false, &whole);
            assert_ok(decode_part(&random, shorter, shorter.size, STK_RGB, &whole));
            scan[1] = 0xda;
            cuts++;
        }
        free(f.bytes);
    }
    assert_true(cuts > 20);
}

TEST(png_windows_equal_the_source)
{
    for (int trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        picture source;
        const file f = random_png(&random, &source);
        const size_t end_chunk = 12;
        for (int i = 0; i < 3; i++)
            assert_ok(decode_part(&random, f, f.size, STK_ANY_COLOR, &source));
        assert_ok(decode_part(&random, f, f.size - end_chunk, STK_ANY_COLOR, &source));

        const size_t size = random_size(&random, 8, f.size - end_chunk - 1);
        assert_fails(decode_part(&random, f, size, STK_RGB, NULL), STK_ERROR_DATA, "cut short");
        free(f.bytes);
    }
}

static file random_file(stk_random *random)
{
    picture source;
    return chance(random, 4) ? random_png(random, &source) : random_jpeg(random, chance(random, 8));
}

TEST(damage_gives_pixels_or_an_error)
{
    for (int trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial);
        const file f = random_file(&random);
        for (int i = 0; i < 8; i++) {
            const size_t reach = chance(&random, 2) ? STK_MIN(f.size, 250) : f.size;
            f.bytes[random_size(&random, 0, reach - 1)] = (uint8_t)stk_random_bits(&random);
            const stk_color color = (stk_color)random_between(&random, STK_RGB, STK_ANY_COLOR);
            const stk_status status = decode_part(&random, f, f.size, color, NULL);
            assert_true(status == STK_OK || status == STK_ERROR_DATA);
        }
        free(f.bytes);
    }
}

TEST(lack_of_scratch_is_reported)
{
    for (int trial = 0; trial < 40; trial++) {
        stk_random random = test_random(trial);
        const file f = random_file(&random);
        stk_encoded_image image;
        assert_ok(stk_read_image_header(&image, f.bytes, f.size));
        int allowed = 0;
        stk_status status;
        while ((status = decode_window(&random, &image, STK_YCBCR, NULL, allowed, NULL)) !=
               STK_OK) {
            assert_fails(status, STK_ERROR_MEMORY, "no scratch");
            assert_true(++allowed < MAX_SCRATCHES);
        }
        assert_true(allowed > 0);
        free(f.bytes);
    }
}

/* A file that is called damaged may be skipped in silence. */
static void png_is_not_called_damaged_when_libpng_lacks_memory(void **state)
{
    (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* Sanitizers cannot run under a limit on the address space. */
#endif
    /* One row of 2^28 pixels in 16-bit RGBA, which takes 2 GiB. */
    static const char header[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x10\0\0\0\0\0\0\1\x10\6\0\0\0"
                                 "\x14\x40\xd5\x2e\0\0\0\1IDAT";
    stk_encoded_image image;
    uint8_t pixel[3];
    stk_decoding window = {
        .image = &image, .height = 1, .width = 1, .color = STK_RGB, .pixels = pixel};
    struct rlimit usual;

    assert_ok(stk_read_image_header(&image, header, sizeof header));
    assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, usual.rlim_max}), 0);
    const stk_status status = stk_decode_image(&window);
    assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
    assert_fails(status, STK_ERROR_MEMORY, "out of memory in the PNG decoder");
}

static void the_formats_listed_are_those_that_an_error_expects(void **state)
{
    (void)state;
    stk_encoded_image image;
    int count = 0;

    for (const char *name; (name = stk_image_format_at(count)); count++)
        assert_fails(stk_read_image_header(&image, "?", 1), STK_ERROR_DATA, name);
    assert_in_range(count, 4, 7);
    assert_string_equal(stk_image_format_at(0), "JPEG");
    assert_null(stk_image_format_at(-1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jpeg_windows_equal_the_whole),
        cmocka_unit_test(jpeg_windows_are_the_same_from_an_index),
        cmocka_unit_test(jpeg_may_lack_its_end_marker_and_no_more),
        cmocka_unit_test(jpeg_that_ends_between_scans_is_cut_short_unless_marked),
        cmocka_unit_test(png_windows_equal_the_source),
        cmocka_unit_test(damage_gives_pixels_or_an_error),
        cmocka_unit_test(lack_of_scratch_is_reported),
        cmocka_unit_test(png_is_not_called_damaged_when_libpng_lacks_memory),
        cmocka_unit_test(the_formats_listed_are_those_that_an_error_expects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
