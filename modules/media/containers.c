#include "containers.h"

#include "errors.h"

#include <libavutil/avstring.h>
#include <libavutil/common.h>
#include <libavutil/intreadwrite.h>
#include <string.h>

enum { HEAD_BYTES = 128 };

/* Past the file's end, it has zeros. */
static stk_status read_head(input *in, int64_t offset, uint8_t head[HEAD_BYTES])
{
    const int64_t bytes = FFMIN(in->file->size - offset, HEAD_BYTES);
    const uint8_t *data = NULL;

    memset(head, 0, HEAD_BYTES);
    if (bytes <= 0)
        return STK_OK;
    STK_TRY(peek_input(in, offset, bytes, &data));
    memcpy(head, data, (size_t)bytes);
    return STK_OK;
}

static stk_status check_size(const input *in, uint64_t declared)
{
    if (declared <= (uint64_t)in->file->size)
        return STK_OK;
    return fail_cut_short("the file has %" PRId64 " bytes, and should have at least %" PRIu64,
                          in->file->size, declared);
}

/* Only as far as the index, which tells of the rest. */
static stk_status check_mp4(input *in)
{
    uint8_t box[HEAD_BYTES];

    for (int64_t at = 0, count = 0; at < in->file->size && count < 16; count++) {
        STK_TRY(read_head(in, at, box));
        const uint64_t size = AV_RB32(box) == 1 ? AV_RB64(box + 8) : AV_RB32(box);
        if (size < 8 || size > INT64_MAX)
            break;
        STK_TRY(check_size(in, (uint64_t)at + size));
        if (memcmp(box + 4, "moov", 4) == 0)
            break;
        at += (int64_t)size;
    }
    return STK_OK;
}

/* Reads the size of an EBML element, and moves past it. One that is unknown counts as 0. */
static uint64_t read_ebml_size(const uint8_t **at)
{
    const int length = 8 - av_log2(**at);
    const uint64_t mask = (UINT64_C(1) << 7 * length) - 1;
    const uint64_t size = AV_RB64(*at) >> 8 * (8 - length) & mask;

    *at += length;
    return size == mask ? 0 : size;
}

static stk_status check_matroska(input *in)
{
    enum { ID_BYTES = 4, SEGMENT = 0x18538067, LONGEST_HEADER = HEAD_BYTES - 32 };
    uint8_t head[HEAD_BYTES];
    const uint8_t *at = head + ID_BYTES;

    STK_TRY(read_head(in, 0, head));
    const uint64_t header = read_ebml_size(&at);
    if (header > LONGEST_HEADER || AV_RB32(at + header) != SEGMENT)
        return STK_OK;
    at += header + ID_BYTES;
    const uint64_t segment = read_ebml_size(&at);
    return check_size(in, (uint64_t)(at - head) + segment);
}

/* A file of over a gigabyte has several RIFF chunks. One from a pipe does not know its size. */
static stk_status check_avi(input *in)
{
    uint8_t chunk[HEAD_BYTES];

    for (int64_t at = 0; at < in->file->size; at += 8 + (int64_t)AV_RL32(chunk + 4)) {
        STK_TRY(read_head(in, at, chunk));
        if (memcmp(chunk, "RIFF", 4) != 0 || AV_RL32(chunk + 4) == UINT32_MAX)
            break;
        STK_TRY(check_size(in, (uint64_t)at + 8 + AV_RL32(chunk + 4)));
    }
    return STK_OK;
}

static stk_status check_transport_stream(input *in)
{
    const int64_t size = in->file->size;

    if (size % 188 == 0 || size % 192 == 0 || size % 204 == 0)
        return STK_OK;
    return fail_cut_short("the file's %" PRId64 " bytes are no whole number of MPEG-TS packets",
                          size);
}

/* Each tag is followed by its size, which some writers leave at 0. */
static stk_status check_flv(input *in)
{
    enum { SIZE_BYTES = 4, TAG_HEADER = 11 };
    const int64_t end = FFMAX(in->file->size - SIZE_BYTES, 0);
    uint8_t head[HEAD_BYTES];

    STK_TRY(read_head(in, end, head));
    const int64_t size = AV_RB32(head);
    STK_TRY(read_head(in, FFMAX(end - size, 0), head));
    if (size == 0 || (size <= end && AV_RB24(head + 1) + TAG_HEADER == size))
        return STK_OK;
    return fail_cut_short("the file ends within a packet");
}

static const container containers[] = {
    {"mov", check_mp4, .lists_packets = true},
    {"matroska", check_matroska, .lists_packets = false},
    {"avi", check_avi, .lists_packets = false},
    {"mpegts", check_transport_stream, .is_packet_stream = true},
    {"flv", check_flv, .lists_packets = false},
    {.name = "ivf"},
    /* The library has checked these, and passes on only the codecs that it cannot decode. */
    {.name = "ogg", .is_only_for_audio = true},
    {.name = "wav", .is_only_for_audio = true},
};

static stk_status refuse(input *in, const char *name)
{
    char head[HEAD_BYTES + 1] = "";

    STK_TRY(read_head(in, 0, (uint8_t *)head));
    if (strstr(head, "#EXTM3U") || strstr(head, "ffconcat") || (name && !strcmp(name, "dash")))
        return stk_fail(STK_ERROR_DATA, "the file is a playlist and not a video; the files that it "
                                        "names are not opened");
    if (current_kind() == AUDIO_FILE && name && !strcmp(name, "mp3"))
        return stk_fail(STK_ERROR_DATA, "the file is a damaged MP3, or one in the free format, or "
                                        "MP2; those are not decoded");
    return stk_fail(STK_ERROR_DATA, "the file is not %s%s%s",
                    current_kind() == VIDEO_FILE
                        ? "a video in MP4, QuickTime, Matroska, WebM, AVI, MPEG-TS, FLV or IVF"
                        : "audio in WAV, FLAC, Ogg, MP3, AAC, AIFF, SPHERE or a video's container",
                    name ? "; FFmpeg takes it for " : "", name ? name : "");
}

stk_status find_container(input *in, const char *name, const container **found)
{
    for (size_t i = 0; name && i < FF_ARRAY_ELEMS(containers); i++) {
        if (av_match_name(containers[i].name, name) &&
            (current_kind() == AUDIO_FILE || !containers[i].is_only_for_audio)) {
            *found = &containers[i];
            return STK_OK;
        }
    }
    return refuse(in, name);
}
