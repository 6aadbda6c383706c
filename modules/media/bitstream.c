/* By H.264's and H.265's sections 7.3.1, ISO 14496-2 and -15, RFC 6386, and VP9's section 6.2. */
#include "bitstream.h"

#include <string.h>

enum { H264_SLICE = 1, H264_IDR = 5, H264_SEI = 6, H264_SPS = 7, H264_PPS = 8 };
enum { SEI_RECOVERY_POINT = 6 };
enum { HEVC_FIRST_IRAP = 16, HEVC_LAST_IRAP = 23, HEVC_VPS = 32, HEVC_SPS = 33, HEVC_PPS = 34 };
enum { MPEG4_FIRST_VOL = 0x20, MPEG4_LAST_VOL = 0x2F, MPEG4_VOP = 0xB6, VOP_I = 0, VOP_B = 2 };

/* The units of a packet, one by one. */
typedef struct {
    const uint8_t *next, *end;
    int length_bytes;
    const uint8_t *unit; /* has at least two bytes */
    int offset;          /* of its start code or length */
    const uint8_t *begin;
} unit_reader;

static unit_reader read_units(const uint8_t *data, int size, int length_bytes)
{
    return (unit_reader){data, data + size, length_bytes, .begin = data};
}

static bool next_unit(unit_reader *r)
{
    const uint8_t *start =
        r->length_bytes ? r->next : memmem(r->next, (size_t)(r->end - r->next), "\0\0\1", 3);
    const int prefix = r->length_bytes ? r->length_bytes : 3;
    int64_t length = 0;

    if (!start || r->end - start < prefix + 2)
        return false;
    for (int i = 0; i < r->length_bytes; i++)
        length = length << 8 | start[i];
    r->unit = start + prefix;
    r->offset = (int)(start - r->begin);
    if (length > r->end - r->unit)
        return false;
    r->next = r->unit + length;
    return true;
}

static int read_sei_number(const uint8_t **at, const uint8_t *end)
{
    int number = 0;

    while (*at < end && **at == 0xFF && number < (1 << 24))
        number += *(*at)++;
    return *at < end ? number + *(*at)++ : number;
}

/* Whether it says that frames are right from this one on. With a gradual refresh they are not. */
static bool recovers_at_once(const uint8_t *at, const uint8_t *end)
{
    enum { STOP_BIT = 0x80, GOLOMB_ZERO = 0x80 };

    while (at < end && *at != STOP_BIT) {
        const int type = read_sei_number(&at, end), size = read_sei_number(&at, end);
        if (size > end - at)
            break;
        if (type == SEI_RECOVERY_POINT)
            return size > 0 && *at & GOLOMB_ZERO;
        at += size;
    }
    return false;
}

static packet_traits inspect_h264(unit_reader r)
{
    bool has_headers = false, recovers = false;

    while (next_unit(&r)) {
        const int type = r.unit[0] & 0x1F, priority = r.unit[0] >> 5;
        if (type >= H264_SLICE && type <= H264_IDR)
            return (packet_traits){.needs_earlier = type != H264_IDR && !recovers,
                                   .opens_gop = type != H264_IDR && recovers,
                                   .is_disposable = priority == 0 && !has_headers,
                                   .header_bytes = has_headers ? r.offset : 0};
        has_headers |= type == H264_SPS || type == H264_PPS;
        recovers |= type == H264_SEI && recovers_at_once(r.unit + 1, r.end);
    }
    return (packet_traits){.needs_earlier = true};
}

/* A picture of an even type is no reference within its temporal layer, but may be for higher ones.
 */
static packet_traits inspect_hevc(unit_reader r, int top_layer)
{
    bool has_headers = false;

    while (next_unit(&r)) {
        const int type = r.unit[0] >> 1 & 0x3F, layer = (r.unit[1] & 7) - 1;
        const bool is_leaf = type < HEVC_FIRST_IRAP && type % 2 == 0 && top_layer >= 0;
        if (type < HEVC_VPS)
            return (packet_traits){.needs_earlier = type < HEVC_FIRST_IRAP || type > HEVC_LAST_IRAP,
                                   .is_disposable = is_leaf && layer == top_layer && !has_headers,
                                   .header_bytes = has_headers ? r.offset : 0};
        has_headers |= type <= HEVC_PPS;
    }
    return (packet_traits){.needs_earlier = true};
}

static packet_traits inspect_mpeg4(unit_reader r)
{
    bool has_headers = false;

    while (next_unit(&r)) {
        if (r.unit[0] == MPEG4_VOP)
            return (packet_traits){.needs_earlier = r.unit[1] >> 6 != VOP_I,
                                   .is_disposable = r.unit[1] >> 6 == VOP_B && !has_headers,
                                   .header_bytes = has_headers ? r.offset : 0};
        has_headers |= r.unit[0] >= MPEG4_FIRST_VOL && r.unit[0] <= MPEG4_LAST_VOL;
    }
    return (packet_traits){.needs_earlier = true};
}

static packet_traits inspect_vp9(uint8_t first)
{
    const bool is_profile_3 = (first >> 4 & 3) == 3; /* which has a reserved bit */
    const int repeats_or_is_inter = first >> (is_profile_3 ? 1 : 2) & 3;

    return (packet_traits){.needs_earlier = repeats_or_is_inter != 0};
}

/* FFmpeg would use the last frame's tables, or give a buffer that still has an earlier frame. */
static packet_traits inspect_mjpeg(const uint8_t *data, int size)
{
    const bool has_tables = memmem(data, (size_t)size, "\xFF\xDB", 2);
    const bool has_scan = memmem(data, (size_t)size, "\xFF\xDA", 2);

    return (packet_traits){.is_damaged = !has_tables || !has_scan};
}

packet_traits inspect_packet(const bitstream *stream, const uint8_t *data, int size)
{
    const unit_reader units = read_units(data, size, stream->length_bytes);

    switch (stream->codec) {
    case AV_CODEC_ID_H264:
        return inspect_h264(units);
    case AV_CODEC_ID_HEVC:
        return inspect_hevc(units, stream->top_layer);
    case AV_CODEC_ID_MPEG4:
        return inspect_mpeg4(units);
    case AV_CODEC_ID_VP8:
        return (packet_traits){.needs_earlier = data[0] & 1, .is_invisible = !(data[0] & 0x10)};
    case AV_CODEC_ID_VP9:
        return inspect_vp9(data[0]);
    case AV_CODEC_ID_MJPEG:
        return inspect_mjpeg(data, size);
    default:
        return (packet_traits){0};
    }
}

static int find_top_layer(unit_reader r)
{
    while (next_unit(&r))
        if (r.unit[0] >> 1 == HEVC_SPS && r.end - r.unit > 2)
            return r.unit[2] >> 1 & 7;
    return -1;
}

bitstream describe_bitstream(enum AVCodecID codec, const uint8_t *extradata, int size)
{
    enum { AVC_LENGTH_AT = 4, HEVC_LENGTH_AT = 21 };
    const bool is_record =
        size > AVC_LENGTH_AT && (extradata[0] || extradata[1] || extradata[2] > 1);
    bitstream stream = {.codec = codec, .top_layer = -1};

    if (codec == AV_CODEC_ID_H264 && is_record) {
        stream.length_bytes = (extradata[AVC_LENGTH_AT] & 3) + 1;
    } else if (codec == AV_CODEC_ID_HEVC && is_record && size > HEVC_LENGTH_AT) {
        stream.length_bytes = (extradata[HEVC_LENGTH_AT] & 3) + 1;
        stream.top_layer = (extradata[HEVC_LENGTH_AT] >> 3 & 7) - 1;
    } else if (codec == AV_CODEC_ID_HEVC && size > 0) {
        stream.top_layer = find_top_layer(read_units(extradata, size, 0));
    }
    return stream;
}
