#include "toy_video.h"

#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>

#define MAGIC "a toy"

enum { DEEP_BITS = 10, BT709 = 1 };

typedef struct {
    char magic[sizeof MAGIC];
    toy_video video;
} header;

typedef struct {
    toy_video video;
    double times[];
} toy_index;

/* The frames' bytes follow their numbers. */
typedef struct {
    toy_video video;
    int64_t count;
    int64_t numbers[];
} toy_packets;

atomic_int toy_indexings;

static int64_t extent(const toy_video *video, int luma, int plane)
{
    return plane == 0 ? luma : video->is_grey ? 0 : ((luma - 1) >> video->shift) + 1;
}

static int64_t row_bytes(const toy_video *video, int plane)
{
    return extent(video, video->width, plane) << video->is_deep;
}

static int64_t plane_bytes(const toy_video *video, int plane)
{
    return extent(video, video->height, plane) * row_bytes(video, plane);
}

static int64_t frame_bytes(const toy_video *video)
{
    return plane_bytes(video, 0) + 2 * plane_bytes(video, 1);
}

static int64_t frame_offset(const toy_video *video, int64_t frame)
{
    return (int64_t)sizeof(header) + frame * frame_bytes(video);
}

toy_file make_toy_file(toy_video video)
{
    toy_file file = {.size = (size_t)frame_offset(&video, video.frame_count)};
    stk_random random = {.key = file.size};

    if (file.size > sizeof file.bytes)
        abort();
    memcpy(file.bytes, &(header){MAGIC, video}, sizeof(header));
    for (size_t at = sizeof(header); at < file.size; at++) {
        const int bits = video.is_deep && at % 2 ? DEEP_BITS - 8 : 8;
        file.bytes[at] = (uint8_t)stk_random_below(&random, 1U << bits);
    }
    return file;
}

stk_tensor toy_file_tensor(const toy_file *file)
{
    return (stk_tensor){(void *)file->bytes, STK_UINT8, 1, {(int64_t)file->size}, .strides = {1}};
}

static stk_status read_header(const stk_file *file, header *head)
{
    if (file->size >= (int64_t)sizeof *head)
        STK_TRY(stk_file_read(file, 0, head, sizeof *head));
    if (memcmp(head->magic, MAGIC, sizeof MAGIC) != 0)
        return stk_fail(STK_ERROR_DATA, "the file is no toy video");
    if (file->size != frame_offset(&head->video, head->video.frame_count))
        return stk_fail(STK_ERROR_DATA, "the toy video is cut short");
    return STK_OK;
}

static stk_status index_video(const stk_file *file, const struct stk_options *options,
                              stk_media_sink sink)
{
    header head = {0};
    toy_index *index = NULL;

    (void)options;
    toy_indexings++;
    STK_TRY(read_header(file, &head));
    const size_t bytes = sizeof *index + (head.video.frame_count + 1U) * sizeof(double);
    STK_TRY(
        sink.allocate(sink.context, bytes + ((size_t)head.video.index_mib << 20), (void **)&index));
    index->video = head.video;
    for (int i = 0; i <= head.video.frame_count; i++)
        index->times[i] = (double)i / TOY_FPS;
    return STK_OK;
}

static void describe_video(const void *bytes, stk_video_info *info)
{
    const toy_index *index = bytes;

    info->frame_count = index->video.frame_count;
    info->height = index->video.height;
    info->width = index->video.width;
    info->times = index->times;
    info->flips_y = info->transposes = index->video.is_turned;
    info->is_costly = index->video.is_costly;
}

/* The engine must ask for frames that exist, once each and in order. */
static stk_status check_frames(const toy_video *video, stk_ints frames)
{
    for (int64_t i = 0; i < frames.count; i++)
        if (frames.at[i] <= (i ? frames.at[i - 1] : -1) || frames.at[i] >= video->frame_count)
            return stk_fail(STK_ERROR_STATE, "frame %d is out of place", (int)frames.at[i]);
    return STK_OK;
}

static uint8_t *frame_in(const toy_packets *packets, int64_t place)
{
    return (uint8_t *)(packets->numbers + packets->count) + place * frame_bytes(&packets->video);
}

static stk_status read_packets(const stk_file *file, const void *index, stk_ints frames,
                               stk_media_sink sink)
{
    const toy_video *video = index;
    const size_t each = sizeof(int64_t) + (size_t)frame_bytes(video);
    toy_packets *packets = NULL;

    STK_TRY(check_frames(video, frames));
    STK_TRY(sink.allocate(sink.context, sizeof *packets + (size_t)frames.count * each,
                          (void **)&packets));
    *packets = (toy_packets){*video, frames.count};
    for (int64_t i = 0; i < frames.count; i++) {
        packets->numbers[i] = frames.at[i];
        STK_TRY(stk_file_read(file, frame_offset(video, frames.at[i]), frame_in(packets, i),
                              frame_bytes(video)));
    }
    return STK_OK;
}

/* Each plane gets a block of just its size, so that AddressSanitizer sees a stray read. */
static stk_status copy_planes(const toy_video *video, const uint8_t *from, void *planes[3])
{
    for (int i = 0; i < (video->is_grey ? 1 : 3); from += plane_bytes(video, i++)) {
        free(planes[i]);
        if (!(planes[i] = malloc((size_t)plane_bytes(video, i))))
            return stk_fail(STK_ERROR_MEMORY, "out of memory for a toy frame");
        memcpy(planes[i], from, (size_t)plane_bytes(video, i));
    }
    return STK_OK;
}

static stk_status decode_frame(void *planes[3], const stk_decode_request *request, int64_t number)
{
    const toy_packets *packets = request->packets;
    const toy_video *video = &packets->video;
    stk_video_frame frame = {sizeof frame,
                             number,
                             .shift_y = video->shift,
                             .shift_x = video->shift,
                             .depth = video->is_deep ? DEEP_BITS : 8,
                             .matrix = BT709};
    int64_t place = 0;

    while (place < packets->count && packets->numbers[place] != number)
        place++;
    if (place == packets->count)
        return stk_fail(STK_ERROR_STATE, "frame %d was not read", (int)number);
    STK_TRY(copy_planes(video, frame_in(packets, place), planes));
    for (int i = 0; i < (video->is_grey ? 1 : 3); i++) {
        frame.planes[i] = planes[i];
        frame.strides[i] = row_bytes(video, i);
    }
    return request->visit(request->context, &frame);
}

/* A decoder is the planes of its last frame. */
static stk_status decode(void **decoder, const stk_decode_request *request)
{
    STK_TRY(check_frames(request->packets, request->frames));
    if (!*decoder && !(*decoder = calloc(3, sizeof(void *))))
        return stk_fail(STK_ERROR_MEMORY, "out of memory for a toy decoder");
    for (int64_t i = 0; i < request->frames.count; i++)
        STK_TRY(decode_frame(*decoder, request, request->frames.at[i]));
    return STK_OK;
}

static void close_decoder(void *decoder)
{
    for (int i = 0; decoder && i < 3; i++)
        free(((void **)decoder)[i]);
    free(decoder);
}

/* Each sample is its own time. The header is read only so that this can fail too. */
static stk_status read_sound(const stk_file *file, const void *index, stk_sound_request *request)
{
    header head = {0};

    (void)index;
    STK_TRY(read_header(file, &head));
    request->has_sound = head.video.has_sound;
    for (int64_t i = 0; request->has_sound && i < request->length; i++)
        for (int channel = 0; channel < request->channels; channel++)
            request->samples[i * request->channels + channel] =
                (float)(request->start + (double)i / request->sample_rate);
    return STK_OK;
}

static stk_status open_audio(const void *bytes, int64_t size, const struct stk_options *options,
                             void **audio, stk_audio_info *info)
{
    (void)bytes, (void)size, (void)options, (void)audio, (void)info;
    return stk_fail(STK_ERROR_DATA, "there is no toy format for audio");
}

const stk_media_backend toy_backend = {
    .size = sizeof toy_backend,
    .version = "toy 1",
    .index_video = index_video,
    .describe_video = describe_video,
    .read_packets = read_packets,
    .decode = decode,
    .close_decoder = close_decoder,
    .read_sound = read_sound,
    .open_audio = open_audio,
};
