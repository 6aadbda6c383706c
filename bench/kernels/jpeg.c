/* Times random crops of the JPEG files that are named: by libjpeg-turbo, and by our decoder with no
 * index, in a first epoch and in later ones; then the stages of the last. Prints means over the
 * files of the least CPU time, so the files' bytes are in the cache. */
#include "codecs/jpeg/jpeg.h"
#include "base/arith.h"
#include "codecs/jpeg/pixel_writer.h"
#include "codecs/jpeg/scan.h"
#include "storage/local.h"

#include <stoker/storage.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <time.h>

enum { REPEATS = 5, CROPS = 2, ROOM = 1 << 28, INDEX_BYTES = 1 << 18 };
enum { LIBJPEG, NO_INDEX, FIRST, LATER, HASH, OPEN, TABLES, PIXELS, MEASURES };

static char *room, *index_block;
static size_t room_used;

static void *take(void *context, size_t bytes)
{
    (void)context;
    room_used += stk_align_up(bytes, STK_CACHE_LINE);
    return room_used <= ROOM ? room + room_used - stk_align_up(bytes, STK_CACHE_LINE) : NULL;
}

static double microseconds(void)
{
    struct timespec clock;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
    return (double)clock.tv_sec * 1e6 + (double)clock.tv_nsec / 1e3;
}

static void interval(double *least, double *since)
{
    const double now = microseconds();

    *least = STK_MIN(*least, now - *since);
    *since = now;
}

/* The usual crop for training: 8 to 100% of the area, and an aspect ratio from 3/4 to 4/3. */
static void draw_crop(stk_random *random, stk_decoding *d)
{
    const int64_t height = d->image->height, width = d->image->width;

    for (int attempt = 0; attempt < 10; attempt++) {
        const double area = (double)(height * width) * (0.08 + 0.92 * stk_random_uniform(random));
        const double ratio = pow(4.0 / 3, 2 * stk_random_uniform(random) - 1);
        d->height = lround(sqrt(area / ratio));
        d->width = lround(sqrt(area * ratio));
        if (d->height <= height && d->width <= width)
            break;
    }
    d->height = STK_CLAMP(d->height, 1, height);
    d->width = STK_CLAMP(d->width, 1, width);
    d->top = (int64_t)stk_random_below(random, (uint64_t)(height - d->height + 1));
    d->left = (int64_t)stk_random_below(random, (uint64_t)(width - d->width + 1));
    d->row_stride = d->width * 3;
}

static void time_stages(const stk_decoding *d, double *least)
{
    double since = microseconds();

    stk_index_key_of(d->image->bytes, d->image->size);
    interval(&least[HASH], &since);
    stk_jpeg_scan *scan = stk_jpeg_open_scan(d);
    interval(&least[OPEN], &since);
    stk_jpeg_build_tables(scan, d);
    interval(&least[TABLES], &since);

    const stk_jpeg_area area = stk_jpeg_area_of(&scan->frame, d);
    const size_t bytes = sizeof(int16_t[STK_DCT_SIZE]) * area.columns * scan->frame.mcu_blocks;
    int16_t *blocks = memset(take(NULL, bytes), 0, bytes);
    since = microseconds();
    stk_jpeg_pixel_writer *writer = stk_jpeg_pixel_writer_create(&scan->frame, d, STK_RGB);
    for (int row = 0; row < area.rows; row++)
        stk_jpeg_write_pixels(writer, blocks);
    interval(&least[PIXELS], &since);
}

static bool time_once(stk_decoding d, double *least)
{
    stk_index_store *index = NULL;
    bool decoded =
        stk_index_open_block(&index, memset(index_block, 0, INDEX_BYTES), INDEX_BYTES) == STK_OK;

    for (int way = LIBJPEG; way <= LATER && decoded; way++) {
        double since = microseconds();
        d.index = way >= FIRST ? index : NULL;
        decoded = way == LIBJPEG ? stk_libjpeg_decode(&d, STK_RGB) == STK_OK
                                 : stk_jpeg_decode_plain(&d, STK_RGB);
        interval(&least[way], &since);
        room_used = 0;
    }
    if (decoded)
        time_stages(&d, least);
    room_used = 0;
    stk_index_close(index);
    return decoded;
}

/* Gives how many crops it added to the totals: none for a file that is left to libjpeg. */
static int time_file(const void *bytes, size_t size, stk_random *random, double *totals)
{
    stk_encoded_image image;
    int crops = 0;

    if (stk_read_image_header(&image, bytes, size) != STK_OK)
        return 0;
    stk_decoding d = {.image = &image, .color = STK_RGB, .scratch = take};
    d.pixels = malloc((size_t)(image.height * image.width * 3));
    for (int crop = 0; crop < CROPS; crop++) {
        double least[MEASURES];
        bool decoded = true;
        for (int i = 0; i < MEASURES; i++)
            least[i] = INFINITY;
        draw_crop(random, &d);
        for (int repeat = 0; repeat < REPEATS && decoded; repeat++)
            decoded = time_once(d, least);
        for (int i = 0; i < MEASURES && decoded; i++)
            totals[i] += least[i];
        crops += decoded;
    }
    free(d.pixels);
    return crops;
}

static void report(const double *t, int crops)
{
    printf("microseconds per crop, over %d crops\n", crops);
    printf("libjpeg-turbo %.0f, no index %.0f, first epoch %.0f, later epochs %.0f\n",
           t[LIBJPEG] / crops, t[NO_INDEX] / crops, t[FIRST] / crops, t[LATER] / crops);
    printf(
        "of the last: hash %.0f, unstuffing and look-up %.0f, tables %.0f, entropy decoding (the "
        "rest) %.0f, IDCT and colour %.0f\n",
        t[HASH] / crops, (t[OPEN] - t[HASH]) / crops, t[TABLES] / crops,
        (t[LATER] - t[OPEN] - t[TABLES] - t[PIXELS]) / crops, t[PIXELS] / crops);
}

int main(int count, char **paths)
{
    stk_random random = {.key = 1};
    double totals[MEASURES] = {0};
    int crops = 0;

    room = aligned_alloc(STK_CACHE_LINE, ROOM);
    index_block = malloc(INDEX_BYTES);
    for (int i = 1; i < count; i++) {
        stk_file file;
        if (stk_file_open(&file, &stk_local_storage, paths[i]) != STK_OK)
            return fprintf(stderr, "%s\n", stk_last_error()), 1;
        void *bytes = malloc((size_t)file.size);
        if (stk_file_read(&file, 0, bytes, file.size) == STK_OK)
            crops += time_file(bytes, (size_t)file.size, &random, totals);
        free(bytes);
        stk_file_close(&file);
    }
    if (crops == 0)
        return fprintf(stderr, "usage: %s JPEG_FILE...\n", paths[0]), 2;
    report(totals, crops);
    return 0;
}
