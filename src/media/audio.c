#include "media/audio.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/limit.h"
#include "media/audio_decoder.h"
#include "media/backend.h"

#include <stoker/op.h>
#include <stoker/stoker.h>

#ifdef STK_HAS_SNDFILE
#define SNDFILE_DECODER (&stk_libsndfile_decoder)
#else
#define SNDFILE_DECODER NULL
#endif

#ifdef STK_HAS_FLAC
#define FLAC_DECODER (&stk_libflac_decoder)
#else
#define FLAC_DECODER NULL
#endif

#ifdef STK_HAS_OGG
#define OGG_DECODER (&stk_ogg_decoder)
#else
#define OGG_DECODER NULL
#endif

static const struct {
    const char *packages; /* Debian's */
    const stk_audio_decoder *decoder;
} libraries[] = {
    [STK_AUDIO_PCM] = {"libsndfile1-dev", SNDFILE_DECODER},
    [STK_AUDIO_FLAC] = {"libflac-dev", FLAC_DECODER},
    [STK_AUDIO_VORBIS] = {"libvorbis-dev and libopus-dev", OGG_DECODER},
    [STK_AUDIO_OPUS] = {"libvorbis-dev and libopus-dev", OGG_DECODER},
};

stk_status stk_fail_audio_damaged(double seconds, const char *cause)
{
    return stk_fail(STK_ERROR_DATA, "the audio is damaged near %.2f s (%s)", seconds, cause);
}

stk_status stk_fail_audio_breaks_off(double seconds)
{
    return stk_fail_audio_cut_short("it breaks off near %.2f s", seconds);
}

stk_status stk_fail_audio_memory(void)
{
    return stk_fail(STK_ERROR_MEMORY, "out of memory for decoding audio");
}

stk_status stk_check_audio_length(int64_t length, int channels)
{
    int64_t total = 0;

    return stk_check_limit(STK_LIMIT_AUDIO_SAMPLES,
                           stk_checked_mul(length, channels, &total) ? total : INT64_MAX);
}

static stk_status hold_in_memory(stk_audio *audio, stk_file *file)
{
    if (stk_bytes_in_memory(file))
        return STK_OK;
    STK_TRY(stk_check_limit(STK_LIMIT_SAMPLE_BYTES, file->size));
    if (!(audio->bytes = stk_aligned_alloc((size_t)file->size)))
        return STK_ERROR_MEMORY;
    STK_TRY(stk_file_read(file, 0, audio->bytes, file->size));
    *file = stk_file_in_memory(audio->bytes, file->size);
    return STK_OK;
}

static stk_status open_in_backend(stk_audio *audio, stk_audio_source *source,
                                  const struct stk_options *options)
{
    STK_TRY(hold_in_memory(audio, &source->file)); /* Only its check tells that a WAV has MP3. */
    STK_TRY(stk_find_media_backend("audio in MP3, AAC or a video's container", &audio->backend));
    if (!audio->backend->open_audio)
        return stk_fail(STK_ERROR_STATE, "the media backend that is loaded decodes no audio");
    return audio->backend->open_audio(stk_audio_source_bytes(source), stk_audio_source_size(source),
                                      options, &audio->stream, &audio->info);
}

static stk_status open_in_library(stk_audio *audio, const stk_audio_source *source)
{
    audio->decoder = libraries[source->codec].decoder;
    if (audio->decoder)
        return audio->decoder->open(audio, source);
    return stk_fail(STK_ERROR_STATE,
                    "this build cannot decode %s; install Debian's %s, and build again",
                    source->format, libraries[source->codec].packages);
}

stk_status stk_open_audio(stk_audio *audio, const stk_file *file, const struct stk_options *options)
{
    const stk_audio_info *info = &audio->info;
    stk_audio_source source = {.file = *file};

    *audio = (stk_audio){.info.size = sizeof audio->info};
    STK_TRY(stk_identify_audio(&source));
    if (source.codec != STK_AUDIO_PCM &&
        source.codec != STK_AUDIO_FLAC) /* Those are read in parts. */
        STK_TRY(hold_in_memory(audio, &source.file));
    if (source.check)
        STK_TRY(source.check(&source));
    STK_TRY(source.codec == STK_AUDIO_OTHER ? open_in_backend(audio, &source, options)
                                            : open_in_library(audio, &source));
    STK_TRY(stk_check_limit(STK_LIMIT_SAMPLE_RATE, info->sample_rate));
    return stk_check_audio_length(info->length, info->channels);
}

void stk_close_audio(stk_audio *audio)
{
    if (audio->stream)
        (audio->decoder ? audio->decoder->close : audio->backend->close_audio)(audio->stream);
    stk_free(audio->bytes);
    *audio = (stk_audio){0};
}

stk_status stk_read_audio(const stk_audio *audio, int64_t start, int64_t length, stk_type type,
                          void *to)
{
    if (length == 0)
        return STK_OK;
    return audio->decoder ? audio->decoder->read(audio->stream, start, length, type, to)
                          : audio->backend->read_audio(audio->stream, start, length, to);
}

static int append(const char **names, int count, const char *const *more)
{
    while (*more)
        names[count++] = *more++;
    return count;
}

const char *stk_audio_format_at(int index)
{
    const stk_media_backend *backend = NULL;
    const char *names[8];
    int count = 0;

#ifdef STK_HAS_SNDFILE
    if (stk_can_load_libsndfile())
        count = append(names, count, STK_WORDS("WAV", "AIFF", "SPHERE"));
#endif
    if (libraries[STK_AUDIO_FLAC].decoder)
        names[count++] = "FLAC";
    if (libraries[STK_AUDIO_VORBIS].decoder)
        count = append(names, count, STK_WORDS("Vorbis", "Opus"));
    if (stk_find_media_backend("audio", &backend) == STK_OK && backend->open_audio)
        count = append(names, count, STK_WORDS("MP3", "AAC"));
    return index >= 0 && index < count ? names[index] : NULL;
}
