/* WAV and its kin, by the system's libsndfile, which is loaded on first use. */
#include "base/alloc.h"
#include "base/arith.h"
#include "kernels/audio/pcm.h"
#include "media/audio_decoder.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sndfile.h>

#define LIBRARY "libsndfile.so.1"

/* clang-format off */
#define FUNCTIONS(X) \
    X(sf_open_virtual) X(sf_close) X(sf_seek) X(sf_readf_float) X(sf_readf_short) X(sf_readf_int) \
    X(sf_error) X(sf_error_number)
#define DECLARE(name) __typeof__(name) *(name);
#define FIND(name) is_whole = is_whole && (*(void **)&library.name = dlsym(handle, #name));
/* clang-format on */

static struct {
    FUNCTIONS(DECLARE)
    char failure[256];
} library;

static void load_library(void)
{
    void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool is_whole = handle;

    FUNCTIONS(FIND)
    if (!is_whole)
        snprintf(library.failure, sizeof library.failure, "%s", dlerror());
}

bool stk_can_load_libsndfile(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_library);
    return !*library.failure;
}

typedef struct {
    stk_audio_source source;
    int64_t size, position; /* in bytes, from the source's origin */
    stk_status failure;     /* of a read, which libsndfile takes for the end */
    SNDFILE *decoder;
    SF_INFO info;
    int64_t next; /* sample */
} sndfile_stream;

static sf_count_t get_size(void *context)
{
    return ((const sndfile_stream *)context)->size;
}

static sf_count_t tell(void *context)
{
    return ((const sndfile_stream *)context)->position;
}

static sf_count_t seek(sf_count_t offset, int whence, void *context)
{
    sndfile_stream *file = context;
    const int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : file->size;

    if (!stk_checked_add(base, offset, &offset) || offset < 0)
        return -1;
    return file->position = offset;
}

static sf_count_t read_bytes(void *to, sf_count_t wanted, void *context)
{
    sndfile_stream *file = context;
    const stk_audio_source *source = &file->source;
    const int64_t bytes = STK_MIN(wanted, file->size - file->position);

    if (bytes > 0 && file->failure == STK_OK)
        file->failure = stk_file_read(&source->file, source->origin + file->position, to, bytes);
    if (bytes <= 0 || file->failure != STK_OK)
        return 0;
    for (int i = 0; i < source->patch.size; i++) {
        const int64_t at = source->patch.offset + i - file->position;
        if (at >= 0 && at < bytes)
            ((uint8_t *)to)[at] = source->patch.bytes[i];
    }
    file->position += bytes;
    return bytes;
}

/* After a call of libsndfile's, before which errno was cleared. */
static stk_status check_resources(const sndfile_stream *file)
{
    STK_TRY(file->failure);
    return errno == ENOMEM ? stk_fail_audio_memory() : STK_OK;
}

static stk_status open_decoder(sndfile_stream *file)
{
    SF_VIRTUAL_IO io = {get_size, seek, read_bytes, NULL, tell};

    errno = 0;
    file->decoder = library.sf_open_virtual(&io, SFM_READ, &file->info, file);
    STK_TRY(check_resources(file));
    if (file->decoder)
        return STK_OK;
    /* All threads share that code, so another's may have cleared it. */
    const int code = library.sf_error(NULL);
    return stk_fail(STK_ERROR_DATA, "the %s header is damaged, or not supported (libsndfile: %s)",
                    file->source.format,
                    library.sf_error_number(code ? code : SF_ERR_MALFORMED_FILE));
}

static int encoding_of(const sndfile_stream *file)
{
    return file->info.format & SF_FORMAT_SUBMASK;
}

static stk_status fail_damaged(const sndfile_stream *file, int64_t sample, const char *cause)
{
    return stk_fail_audio_damaged((double)sample / file->info.samplerate, cause);
}

static stk_status decode(sndfile_stream *file, int64_t length, stk_type type, void *to)
{
    SNDFILE *decoder = file->decoder;

    errno = 0;
    const int64_t got = type == STK_INT16   ? library.sf_readf_short(decoder, to, length)
                        : type == STK_INT32 ? library.sf_readf_int(decoder, to, length)
                                            : library.sf_readf_float(decoder, to, length);
    const int code = library.sf_error(decoder);

    file->next += got;
    STK_TRY(check_resources(file));
    if (got < length && file->position >= file->size)
        return stk_fail_audio_breaks_off((double)file->next / file->info.samplerate);
    if (got < length || code)
        return fail_damaged(file, file->next, code ? library.sf_error_number(code) : "it stops");
    return STK_OK;
}

static bool holds_integers(int encoding)
{
    return encoding != SF_FORMAT_FLOAT && encoding != SF_FORMAT_DOUBLE;
}

static stk_status open_file(stk_audio *audio, const stk_audio_source *source)
{
    if (!stk_can_load_libsndfile())
        return stk_fail(STK_ERROR_STATE,
                        "%s needs libsndfile, which cannot be loaded (%s); install Debian's "
                        "libsndfile1, or conda-forge's libsndfile",
                        source->format, library.failure);
    sndfile_stream *file = audio->stream = stk_calloc(1, sizeof *file);
    if (!file)
        return STK_ERROR_MEMORY;
    *file = (sndfile_stream){*source, .size = stk_audio_source_size(source)};
    STK_TRY(open_decoder(file));
    audio->info.length = file->info.frames;
    audio->info.sample_rate = file->info.samplerate;
    audio->info.channels = file->info.channels;
    audio->holds_integers = holds_integers(encoding_of(file));
    return STK_OK;
}

static void close_file(void *stream)
{
    sndfile_stream *file = stream;

    if (file->decoder)
        library.sf_close(file->decoder);
    stk_free(file);
}

static stk_status pass_over(sndfile_stream *file, int64_t until)
{
    float room[4096]; /* libsndfile takes at most 1,024 channels. */
    const int64_t most = (int64_t)STK_COUNT(room) / file->info.channels;

    while (file->next < until)
        STK_TRY(decode(file, STK_MIN(until - file->next, most), STK_FLOAT32, room));
    return STK_OK;
}

/* A short last block of ADPCM is filled up from the one before it, so that must be read too. */
static int64_t last_exact_seek(const sndfile_stream *file)
{
    enum { TWO_LONGEST_BLOCKS = 1 << 18 };

    if (!file->info.seekable)
        return 0;
    return file->info.frames - (encoding_of(file) >= SF_FORMAT_IMA_ADPCM ? TWO_LONGEST_BLOCKS : 0);
}

static stk_status go_to(sndfile_stream *file, int64_t sample)
{
    const int64_t stop = STK_MIN(sample, last_exact_seek(file));

    if (stop > file->next) {
        errno = 0;
        const bool has_arrived = library.sf_seek(file->decoder, stop, SEEK_SET) == stop;
        STK_TRY(check_resources(file));
        if (!has_arrived)
            return fail_damaged(file, stop, "that place cannot be found");
        file->next = stop;
    }
    return pass_over(file, sample);
}

/* libsndfile would convert these one by one. */
static stk_status decode_int16_as_floats(sndfile_stream *file, int64_t length, float *to)
{
    int16_t block[16384];
    const int64_t channels = file->info.channels, most = (int64_t)STK_COUNT(block) / channels;

    for (int64_t done = 0; done < length; done += most) {
        const int64_t count = STK_MIN(length - done, most);
        STK_TRY(decode(file, count, STK_INT16, block));
        stk_scale_int16(to + done * channels, block, count * channels);
    }
    return STK_OK;
}

static stk_status read_file(void *stream, int64_t start, int64_t length, stk_type type, void *to)
{
    sndfile_stream *file = stream;

    STK_TRY(go_to(file, start));
    return type == STK_FLOAT32 && encoding_of(file) == SF_FORMAT_PCM_16
               ? decode_int16_as_floats(file, length, to)
               : decode(file, length, type, to);
}

const stk_audio_decoder stk_libsndfile_decoder = {open_file, read_file, close_file};
