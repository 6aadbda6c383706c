/* The audio decoders, with the module on FFmpeg. Any bytes give samples, or an error that blames
 * the file. A window equals that part of the whole. In a damaged file that FFmpeg decodes it
 * need not, since those decoders conceal some damage with what came before. */
#include "base/arith.h"
#include "base/limit.h"
#include "fuzz.h"
#include "kernels/checksum/ogg_crc.h"
#include "media/audio.h"
#include "media/backend.h"
#include "tensor/type.h"

#include <stoker/plugin.h>
#include <stoker/stoker.h>
#include <string.h>

enum { MAX_SAMPLES = 1 << 15, WINDOW = 40 };

typedef struct {
    stk_file file;
    stk_audio_info info;
    bool is_exact;
    float *whole; /* or NULL */
} recording;

/* For the seeds, of which more is known. */
typedef struct {
    int refusals, mismatches;
    int64_t length;
} tally;

static tally seen;

static bool succeeds(stk_status status)
{
    const bool is_fair = status == STK_OK || status == STK_ERROR_DATA || status == STK_ERROR_LIMIT;

    seen.refusals += status != STK_OK;
    if (!is_fair)
        fprintf(stderr, "%s\n", stk_last_error());
    REQUIRE(is_fair && (status == STK_OK || *stk_last_error()));
    return status == STK_OK;
}

static bool opens(stk_audio *audio, const stk_file *file)
{
    static const stk_options options = {.max_audio_samples = MAX_SAMPLES};

    return succeeds(stk_open_audio(audio, file, &options));
}

/* Gives NULL if it is refused. The block is of just its size, for AddressSanitizer's sake. */
static void *read_part(const stk_audio *audio, int64_t start, int64_t length, stk_type type)
{
    void *samples = malloc((size_t)STK_MAX(length * audio->info.channels, 1) * stk_type_size(type));

    if (succeeds(stk_read_audio(audio, start, length, type, samples)))
        return samples;
    free(samples);
    return NULL;
}

static bool check_window(const recording *r, const stk_audio *audio, int64_t start, int64_t length)
{
    float *window = read_part(audio, start, length, STK_FLOAT32);
    const size_t bytes = (size_t)(length * r->info.channels) * sizeof *window;
    const bool was_read = window;

    if (window && r->whole)
        seen.mismatches += memcmp(window, r->whole + start * r->info.channels, bytes) != 0;
    free(window);
    return was_read;
}

/* From a fresh start: a window, the one that adjoins it, and the last, as int16 if it can be. */
static void read_windows(const recording *r, int64_t start)
{
    const int64_t length = STK_MIN((r->info.length - start) / 3, WINDOW);
    const int64_t last = r->info.length - STK_MAX(length, start < r->info.length);
    stk_audio audio;

    REQUIRE(opens(&audio, &r->file));
    REQUIRE(audio.info.length == r->info.length && audio.info.channels == r->info.channels);
    if (check_window(r, &audio, start, length) && check_window(r, &audio, start + length, length)) {
        if (audio.holds_integers && start % 2)
            free(read_part(&audio, last, r->info.length - last, STK_INT16));
        else
            check_window(r, &audio, last, r->info.length - last);
    }
    stk_close_audio(&audio);
}

static bool read_whole(recording *r)
{
    stk_audio audio;
    const bool is_open = opens(&audio, &r->file);

    if (is_open) {
        r->info = audio.info;
        REQUIRE(r->info.sample_rate > 0 && r->info.channels > 0 && r->info.length >= 0);
        REQUIRE(r->info.length * r->info.channels <= MAX_SAMPLES);
        r->is_exact = !audio.backend;
        r->whole = read_part(&audio, 0, r->info.length, STK_FLOAT32);
    }
    stk_close_audio(&audio);
    return is_open;
}

/* Or no change would get past them, and to the decoder. */
static void mend_ogg_checksums(uint8_t *bytes, size_t size)
{
    enum { SEGMENTS = 26, HEADER = 27 };

    while (size >= HEADER && memcmp(bytes, "OggS", 4) == 0) {
        size_t page = HEADER + bytes[SEGMENTS];
        for (size_t i = 0; page <= size && i < bytes[SEGMENTS]; i++)
            page += bytes[HEADER + i];
        if (page > size)
            return;
        const uint32_t checksum = stk_ogg_crc(bytes, page);
        for (int i = 0; i < 4; i++)
            bytes[STK_OGG_CRC_OFFSET + i] = (uint8_t)(checksum >> 8 * i);
        bytes += page;
        size -= page;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = memcpy(malloc(STK_MAX(size, 1)), bytes, size);
    recording r = {.file = stk_file_in_memory(copy, (int64_t)size)};

    seen = (tally){0};
    stk_set_media_backend(stk_plugin.begin->descriptor);
    stk_swap_thread_limits((stk_limits){.of[STK_LIMIT_AUDIO_SAMPLES] = MAX_SAMPLES});
    mend_ogg_checksums(copy, size);
    if (read_whole(&r)) {
        read_windows(&r, r.info.length / 5);
        read_windows(&r, r.info.length * 7 / 8);
    }
    REQUIRE(!r.is_exact || seen.mismatches == 0);
    seen.length = r.info.length;
    free(r.whole);
    free(copy);
    return 0;
}

void replay_more(void)
{
    static const char *const intact[] = {
        "aac.m4a", "adpcm.wav", "adts.aac",   "alac.m4a", "bare.mp3",    "flac.oga",  "info.mp3",
        "mp3.wav", "opus.ogg",  "opus.webm",  "pcm.aiff", "pcm.au",      "pcm.caf",   "pcm.sph",
        "pcm.w64", "pcm.wav",   "piped.flac", "rf64.wav", "stereo.flac", "vorbis.ogg"};
    static const char *const damaged[] = {"bad_codebooks.ogg", "bad_metadata.flac", "no_offset.au"};

    for (size_t i = 0; i < STK_COUNT(intact); i++) {
        run_case(FUZZ_CASES "/audio", intact[i]);
        REQUIRE(seen.refusals == 0 && seen.mismatches == 0 && seen.length > 0);
    }
    for (size_t i = 0; i < STK_COUNT(damaged); i++) {
        run_case(FUZZ_CASES "/audio", damaged[i]);
        REQUIRE(seen.refusals > 0);
    }
}
