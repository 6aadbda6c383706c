#include "media/audio_headers.h"

#include "base/arith.h"
#include "base/little_endian.h"
#include "codecs/sniff.h"
#include "media/ogg_pages.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEAD_BYTES = 1024, MAX_CHUNKS = 1024 };

#define STARTS(bytes, magic) (memcmp(bytes, magic, sizeof(magic) - 1) == 0)

stk_status stk_fail_audio_cut_short(const char *format, ...)
{
    char text[200];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return stk_flag_error(stk_fail(STK_ERROR_DATA, "the audio is cut short: %s", text),
                          STK_TRUNCATED);
}

/* Past the file's end, it gives zeros. */
static stk_status peek(const stk_audio_source *source, int64_t offset, void *to, int64_t bytes)
{
    memset(to, 0, (size_t)bytes);
    return stk_file_read(&source->file, source->origin + offset, to,
                         STK_MIN(bytes, stk_audio_source_size(source) - offset));
}

static stk_status check_data_size(const stk_audio_source *source, int64_t start, uint64_t declared)
{
    const int64_t held = STK_MAX(stk_audio_source_size(source) - start, 0);

    if (declared <= (uint64_t)held)
        return STK_OK;
    return stk_fail_audio_cut_short("the %s header promises %" PRIu64
                                    " bytes of sound, and the file has %" PRId64,
                                    source->format, declared, held);
}

static stk_status fail_in_header(const stk_audio_source *source)
{
    return stk_fail_audio_cut_short("the file ends within its %s header", source->format);
}

/* What ffmpeg, SoX, arecord and GStreamer write to a pipe. Some take off the header's size, or
 * round down to whole samples. */
static bool is_placeholder(uint64_t size)
{
    static const uint32_t known[] = {0xFFFFFFFF, 0x80000000, 0x7FFFF000, 0x7FFF0000, 0x7F000008};

    for (size_t i = 0; i < STK_COUNT(known); i++)
        if (size <= known[i] && known[i] - size < 64)
            return true;
    return false;
}

static uint64_t read_size(const uint8_t *at, bool is_big_endian)
{
    const uint32_t size = (uint32_t)stk_little_endian(at, 4);

    return is_big_endian ? __builtin_bswap32(size) : size;
}

/* Makes the size at `offset` reach from `start` to the end of the file. */
static void patch_size(stk_audio_source *source, int64_t offset, int size, bool is_big_endian,
                       int64_t start)
{
    const int64_t value = stk_audio_source_size(source) - start;

    source->patch.offset = offset;
    source->patch.size = size;
    for (int i = 0; i < size; i++)
        source->patch.bytes[is_big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

/* Whether what follows a size of 0 is something other than sound. */
static stk_status find_chunk(const stk_audio_source *source, int64_t at, bool is_big_endian,
                             bool *is_there)
{
    uint8_t chunk[8];

    STK_TRY(peek(source, at, chunk, sizeof chunk));
    *is_there =
        at + 8 + (int64_t)read_size(chunk + 4, is_big_endian) <= stk_audio_source_size(source);
    for (int i = 0; i < 4; i++)
        *is_there &= chunk[i] >= ' ' && chunk[i] <= '~';
    return STK_OK;
}

/* For a size of the sound that is not 0. If the file's own size was filled in, the sound's is
 * believed wherever it fits. Some writers put the file's there too. */
static bool is_unknown_size(uint64_t size, uint64_t whole, uint64_t file_size, int64_t held)
{
    if (whole + 8 != file_size && whole != file_size)
        return is_placeholder(size);
    return size > (uint64_t)held && (is_placeholder(size) || size == file_size || size == whole);
}

/* The sound starts at `start`. Some writers never fill in its size. RF64 has that and the whole
 * file's in its first chunk. */
static stk_status check_sound_chunk(stk_audio_source *source, const uint8_t *head, int64_t start,
                                    uint64_t declared, bool is_big_endian)
{
    enum { WIDE_FILE_SIZE = 20, WIDE_DATA_SIZE = 28 };
    const bool is_wide = STARTS(head, "RF64");
    const uint64_t whole =
        is_wide ? stk_little_endian(head + WIDE_FILE_SIZE, 8) : read_size(head + 4, is_big_endian);
    const uint64_t size = is_wide ? stk_little_endian(head + WIDE_DATA_SIZE, 8) : declared;
    const uint64_t file_size = (uint64_t)stk_audio_source_size(source);
    const int64_t held = stk_audio_source_size(source) - start;
    bool is_empty = false;

    if (size == 0)
        STK_TRY(find_chunk(source, start, is_big_endian, &is_empty));
    if (size == 0 ? is_empty : !is_unknown_size(size, whole, file_size, held))
        return check_data_size(source, start, size);
    if (!is_wide && held > UINT32_MAX)
        return stk_fail(STK_ERROR_DATA, "the %s file is too long for its format; make it RF64",
                        source->format);
    patch_size(source, is_wide ? WIDE_DATA_SIZE : start - 4, is_wide ? 8 : 4, is_big_endian, start);
    return STK_OK;
}

/* WAV and AIFF. If it finds no sound, libsndfile is left to say what is wrong. */
static stk_status check_chunks(stk_audio_source *source)
{
    enum { MP3_IN_WAV = 0x55 };
    uint8_t head[36], chunk[10];

    STK_TRY(peek(source, 0, head, sizeof head));
    const bool is_big_endian = STARTS(head, "FORM") || STARTS(head, "RIFX");
    for (int64_t at = 12, count = 0; at < stk_audio_source_size(source) && count < MAX_CHUNKS;
         count++) {
        if (at + 8 > stk_audio_source_size(source))
            return fail_in_header(source);
        STK_TRY(peek(source, at, chunk, sizeof chunk));
        const uint64_t size = read_size(chunk + 4, is_big_endian);
        if (STARTS(chunk, "fmt ") && stk_little_endian(chunk + 8, 2) == MP3_IN_WAV)
            source->codec = STK_AUDIO_OTHER;
        if (STARTS(chunk, "data") || STARTS(chunk, "SSND"))
            return check_sound_chunk(source, head, at + 8, size, is_big_endian);
        at += 8 + (int64_t)(size + size % 2);
    }
    return STK_OK;
}

/* A line of the header has a name, a type and a value. */
static int64_t sphere_field(const char *header, const char *name, int64_t fallback)
{
    const char *line = strstr(header, name);
    const char *value = line ? strchr(line + strlen(name), ' ') : NULL;

    return value ? strtoll(value, NULL, 10) : fallback;
}

static stk_status check_sphere(stk_audio_source *source)
{
    char header[HEAD_BYTES + 1] = "";
    int64_t bytes = 0;

    STK_TRY(peek(source, 0, header, HEAD_BYTES));
    if (strstr(header, "embedded-"))
        return stk_fail(STK_ERROR_DATA, "the SPHERE file is compressed; unpack it with sph2pipe");
    if (!stk_checked_mul(sphere_field(header, "\nsample_count ", 0),
                         sphere_field(header, "\nchannel_count ", 1), &bytes) ||
        !stk_checked_mul(bytes, sphere_field(header, "\nsample_n_bytes ", 1), &bytes))
        bytes = INT64_MAX;
    return check_data_size(source, STK_MAX(strtoll(header + strlen("NIST_1A"), NULL, 10), 0),
                           (uint64_t)bytes);
}

static stk_status check_au(stk_audio_source *source)
{
    uint8_t head[12];

    STK_TRY(peek(source, 0, head, sizeof head));
    if (read_size(head + 4, true) < 24)
        return stk_fail(STK_ERROR_DATA, "the AU header is damaged: the sound starts within it");
    const uint64_t size = read_size(head + 8, true);
    return size == UINT32_MAX ? STK_OK
                              : check_data_size(source, (int64_t)read_size(head + 4, true), size);
}

/* In these two, a size that is not known has all its bits set, or all but the highest. */
static stk_status check_caf(stk_audio_source *source)
{
    uint8_t chunk[12];

    for (int64_t at = 8, count = 0; at < stk_audio_source_size(source) && count < MAX_CHUNKS;
         count++) {
        STK_TRY(peek(source, at, chunk, sizeof chunk));
        const uint64_t size = __builtin_bswap64(stk_little_endian(chunk + 4, 8));
        at += (int64_t)sizeof chunk;
        if (STARTS(chunk, "data"))
            return size >= INT64_MAX ? STK_OK : check_data_size(source, at, size);
        at += (int64_t)STK_MIN(size, (uint64_t)stk_audio_source_size(source));
    }
    return STK_OK;
}

static stk_status check_wave64(stk_audio_source *source)
{
    uint8_t chunk[24];

    for (int64_t at = 40, count = 0; at < stk_audio_source_size(source) && count < MAX_CHUNKS;
         count++) {
        if (at + (int64_t)sizeof chunk > stk_audio_source_size(source))
            return fail_in_header(source);
        STK_TRY(peek(source, at, chunk, sizeof chunk));
        const uint64_t size = stk_little_endian(chunk + 16, 8); /* with the header */
        if (STARTS(chunk, "data"))
            return size >= INT64_MAX ? STK_OK : check_data_size(source, at, size);
        at += ((int64_t)STK_MIN(size, (uint64_t)stk_audio_source_size(source)) + 7) / 8 * 8;
    }
    return STK_OK;
}

static stk_status skip_id3_tags(stk_audio_source *source, uint8_t head[HEAD_BYTES])
{
    enum { HEADER = 10, HAS_FOOTER = 0x10 };

    STK_TRY(peek(source, 0, head, HEAD_BYTES));
    while (STARTS(head, "ID3") && head[3] < 5) {
        int64_t size = 0;
        for (int i = 6; i < HEADER; i++)
            size = size << 7 | (head[i] & 0x7F);
        source->origin += HEADER + size + (head[5] & HAS_FOOTER ? HEADER : 0);
        if (stk_audio_source_size(source) < 0)
            return stk_fail_audio_cut_short("the file ends within its ID3 tag");
        STK_TRY(peek(source, 0, head, HEAD_BYTES));
    }
    return STK_OK;
}

static void take_for(stk_audio_source *source, const char *format,
                     stk_status (*check)(stk_audio_source *))
{
    source->format = format;
    source->check = check;
}

/* MP3 has no signature, so the backend gets all that is not known to be something else. */
static stk_status check_not_other(const stk_audio_source *source, const uint8_t *head)
{
    const stk_sniffed content =
        stk_sniff(head, (size_t)STK_MIN(stk_audio_source_size(source), HEAD_BYTES));

    if (content.is_unknown || source->origin > 0 || (STARTS(head + 4, "ftyp") && !content.is_image))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "expected audio, but this is %s", content.text);
}

/* libsndfile goes by the first bytes, and knows many formats that are not checked here. */
static bool is_wav(const uint8_t *head)
{
    return (STARTS(head, "RIFF") || STARTS(head, "RIFX") || STARTS(head, "RF64")) &&
           STARTS(head + 8, "WAVE");
}

stk_status stk_identify_audio(stk_audio_source *source)
{
    enum { OGG_PACKET = 28 };
    uint8_t head[HEAD_BYTES];

    STK_TRY(skip_id3_tags(source, head));
    if (is_wav(head)) {
        take_for(source, "WAV", check_chunks);
    } else if (STARTS(head, "FORM") && (STARTS(head + 8, "AIFF") || STARTS(head + 8, "AIFC"))) {
        take_for(source, "AIFF", check_chunks);
    } else if (STARTS(head, "NIST_1A")) {
        take_for(source, "SPHERE", check_sphere);
    } else if (STARTS(head, "fLaC")) {
        take_for(source, "FLAC", NULL);
        source->codec = STK_AUDIO_FLAC;
    } else if (STARTS(head, "OggS")) {
        take_for(source, "Ogg", stk_check_ogg_pages);
        source->codec = STARTS(head + OGG_PACKET, "\1vorbis")   ? STK_AUDIO_VORBIS
                        : STARTS(head + OGG_PACKET, "OpusHead") ? STK_AUDIO_OPUS
                                                                : STK_AUDIO_OTHER;
    } else if (STARTS(head, ".snd")) {
        take_for(source, "AU", check_au);
    } else if (STARTS(head, "caff") && STARTS(head + 8, "desc")) {
        take_for(source, "CAF", check_caf);
    } else if (STARTS(head, "riff")) {
        take_for(source, "Wave64", check_wave64);
    } else {
        source->codec = STK_AUDIO_OTHER;
        return check_not_other(source, head);
    }
    return STK_OK;
}
