/* The module on FFmpeg. Any bytes give frames and sound, or an error that blames the file. In an
 * intact file, a frame of a clip equals that frame of a decode of all. In others it need not, since
 * decoders conceal some damage with whatever frames they have. */
#include "base/arith.h"
#include "base/hash.h"
#include "in_memory.h"

#include <math.h>
#include <stoker/media.h>
#include <stoker/plugin.h>
#include <stoker/stoker.h>

enum { MAX_FRAMES = 64, MAX_PIXELS = 1 << 14, SOUND_RATE = 8000, SOUND_LENGTH = 400 };

typedef struct {
    const stk_media_backend *backend;
    stk_file file;
    void *index, *decoder;
    stk_video_info info;
} video;

typedef struct {
    const stk_video_info *info;
    uint64_t hashes[MAX_FRAMES]; /* or 0 for a frame that did not come */
} results;

/* For the seeds, of which more is known. */
typedef struct {
    int refusals, mismatches;
    bool has_sound;
} tally;

static tally seen;

static bool succeeds(stk_status status)
{
    seen.refusals += status != STK_OK;
    REQUIRE(status == STK_OK || status == STK_ERROR_DATA || status == STK_ERROR_LIMIT);
    REQUIRE(status == STK_OK || *stk_last_error());
    return status == STK_OK;
}

static stk_status allocate(void *context, size_t bytes, void **memory)
{
    void **block = context;

    REQUIRE(!*block && (*memory = *block = malloc(bytes)));
    return STK_OK;
}

static void check_info(const stk_video_info *info)
{
    REQUIRE(info->frame_count > 0 && info->frame_count <= MAX_FRAMES);
    REQUIRE(info->height > 0 && info->width > 0);
    REQUIRE(info->times[0] == 0);
    for (int64_t i = 0; i < info->frame_count; i++)
        REQUIRE(info->times[i] <= info->times[i + 1]);
    REQUIRE(info->times[info->frame_count] > 0 && isfinite(info->times[info->frame_count]));
}

static uint64_t hash_plane(uint64_t hash, const stk_video_frame *frame, int plane,
                           const stk_video_info *info)
{
    const int64_t height = ((info->height - 1) >> (plane ? frame->shift_y : 0)) + 1;
    const int64_t width = ((info->width - 1) >> (plane ? frame->shift_x : 0)) + 1;
    const int64_t bytes = width << (frame->depth > 8);

    REQUIRE(frame->strides[plane] >= bytes);
    for (int64_t y = 0; y < height; y++)
        hash = stk_hash_bytes(hash, (const char *)frame->planes[plane] + y * frame->strides[plane],
                              (size_t)bytes);
    return hash;
}

static stk_status note_frame(void *context, const stk_video_frame *frame)
{
    results *r = context;
    uint64_t hash = STK_EMPTY_HASH;

    REQUIRE(frame->number >= 0 && frame->number < r->info->frame_count);
    REQUIRE(frame->depth >= 8 && frame->depth <= 16);
    REQUIRE(frame->planes[0] && !frame->planes[1] == !frame->planes[2]);
    for (int plane = 0; plane < 3 && frame->planes[plane]; plane++)
        hash = hash_plane(hash, frame, plane, r->info);
    r->hashes[frame->number] = hash | 1;
    return STK_OK;
}

/* Just the frames that are wanted must come. */
static bool decode(video *v, stk_ints frames, results *r)
{
    void *packets = NULL;
    bool has_frames = succeeds(
        v->backend->read_packets(&v->file, v->index, frames, (stk_media_sink){allocate, &packets}));
    const stk_decode_request request = {sizeof request, packets,    1, frames,
                                        MAX_PIXELS,     note_frame, r};

    *r = (results){.info = &v->info};
    has_frames = has_frames && succeeds(v->backend->decode(&v->decoder, &request));
    free(packets);
    for (int64_t frame = 0, at = 0; has_frames && frame < v->info.frame_count; frame++) {
        const bool is_wanted = at < frames.count && frames.at[at] == frame;
        REQUIRE(is_wanted == (r->hashes[frame] != 0));
        at += is_wanted;
    }
    return has_frames;
}

/* The clips go back, on from the last one, and over gaps, all with one decoder. */
static void decode_clips(video *v, const results *all)
{
    const int64_t last = v->info.frame_count - 1, middle = last / 2;
    const int64_t picks[] = {last, middle, middle + 1, 0, middle, last};
    const stk_ints clips[] = {
        {picks, 1}, {picks + 1, 1}, {picks + 2, middle < last}, {picks + 3, middle > 0 ? 3 : 1}};
    results some;

    for (size_t i = 0; i < STK_COUNT(clips); i++)
        if (clips[i].count > 0 && decode(v, clips[i], &some) && all)
            for (int64_t frame = 0; frame <= last; frame++)
                seen.mismatches += some.hashes[frame] && some.hashes[frame] != all->hashes[frame];
}

static void read_sound(const video *v, double start, int channels)
{
    stk_sound_request request = {sizeof request, start, SOUND_RATE, channels,
                                 .length = SOUND_LENGTH};

    REQUIRE((request.samples = calloc((size_t)channels * SOUND_LENGTH, sizeof(float))));
    if (succeeds(v->backend->read_sound(&v->file, v->index, &request)) && !request.has_sound)
        for (int i = 0; i < channels * SOUND_LENGTH; i++)
            REQUIRE(request.samples[i] == 0);
    seen.has_sound |= request.has_sound;
    free(request.samples);
}

static void use_video(video *v)
{
    int64_t frames[MAX_FRAMES];
    results all;

    v->backend->describe_video(v->index, &v->info);
    check_info(&v->info);
    if (v->info.height * v->info.width > MAX_PIXELS) /* The engine would refuse it. */
        return;
    for (int64_t i = 0; i < v->info.frame_count; i++)
        frames[i] = i;
    decode_clips(v, decode(v, (stk_ints){frames, v->info.frame_count}, &all) ? &all : NULL);
    read_sound(v, 0, 1);
    read_sound(v, v->info.times[v->info.frame_count - 1], 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const stk_options options = {.max_pixels = MAX_PIXELS, .max_video_frames = MAX_FRAMES};
    memory_file file = {bytes, size};
    const stk_storage storage = memory_storage(&file);
    video v = {stk_plugin.begin->descriptor,
               {"", (int64_t)size, &storage, &file},
               .info = {.size = sizeof v.info}};

    if (size > 0 &&
        succeeds(v.backend->index_video(&v.file, &options, (stk_media_sink){allocate, &v.index})))
        use_video(&v);
    v.backend->close_decoder(v.decoder);
    free(v.index);
    return 0;
}

static void run_seed(const char *name)
{
    seen = (tally){0};
    run_case(FUZZ_CASES "/video", name);
    REQUIRE(seen.mismatches == 0);
}

void replay_more(void)
{
    static const char *const intact[] = {"av1.ivf",   "h264.mp4",  "h264.ts",       "hevc.mkv",
                                         "mjpeg.mov", "mpeg4.avi", "vp8_sound.mkv", "vp9.webm"};
    static const char *const damaged[] = {"mjpeg_no_scan.mov", "mjpeg_no_tables.mov"};

    for (size_t i = 0; i < STK_COUNT(intact); i++) {
        run_seed(intact[i]);
        REQUIRE(seen.refusals == 0 && seen.has_sound == (strstr(intact[i], "sound") != NULL));
    }
    for (size_t i = 0; i < STK_COUNT(damaged); i++) {
        run_seed(damaged[i]);
        REQUIRE(seen.refusals > 0);
    }
}
