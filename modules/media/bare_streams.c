#include "bare_streams.h"

#include "errors.h"

#include <libavutil/intreadwrite.h>

enum { HEADER_BYTES = 6, FRAMES_IN_A_RUN = 4, LONGEST_FRAME = 1 << 13 };

typedef struct {
    int size;      /* 0 if no frame starts there */
    uint32_t kind; /* the header's bits that all frames of a stream share */
} frame_header;

static bool is_adts(const uint8_t *at)
{
    return (AV_RB16(at) & 0xFFF6) == 0xFFF0;
}

static bool is_mpeg_1(const uint8_t *at)
{
    return (at[1] & 0x18) == 0x18;
}

/* Of layer III. Frames in the free format do not state their size, and are not read. */
static int mp3_frame_size(const uint8_t *at)
{
    static const int16_t kilobits[2][16] = {
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}};
    static const int rates[4][4] = {
        {11025, 12000, 8000}, {0}, {22050, 24000, 16000}, {44100, 48000, 32000}};
    const int rate = rates[at[1] >> 3 & 3][at[2] >> 2 & 3];
    const int bits = 1000 * kilobits[is_mpeg_1(at)][at[2] >> 4];

    if ((AV_RB16(at) & 0xFFE6) != 0xFFE2 || !rate || !bits)
        return 0;
    return (is_mpeg_1(at) ? 1152 : 576) / 8 * bits / rate + (at[2] >> 1 & 1);
}

static frame_header read_header(const uint8_t *at, const uint8_t *end)
{
    if (end - at < HEADER_BYTES || *at != 0xFF)
        return (frame_header){0};
    if (!is_adts(at))
        return (frame_header){mp3_frame_size(at), AV_RB32(at) & 0xFFFE0C00};
    const int size = AV_RB24(at + 3) >> 5 & (LONGEST_FRAME - 1);
    return (frame_header){size > HEADER_BYTES ? size : 0, AV_RB32(at) & 0xFFF63C00};
}

/* Other data may look like one header, but not like several in a row. */
static bool starts_run(const uint8_t *at, const uint8_t *end)
{
    const uint32_t kind = read_header(at, end).kind;

    for (int i = 0; i < FRAMES_IN_A_RUN && (i < 2 || at < end); i++) {
        const frame_header header = read_header(at, end);
        if (!header.size || header.kind != kind || header.size > end - at)
            return false;
        at += header.size;
    }
    return true;
}

static const uint8_t *find_run(const uint8_t *at, const uint8_t *last, const uint8_t *end)
{
    for (; at < last; at++)
        if (starts_run(at, end))
            return at;
    return NULL;
}

/* Those that may hold such frames as they are. */
static bool is_container(const uint8_t *bytes)
{
    const uint32_t start = AV_RB32(bytes), box = AV_RB32(bytes + 4);

    return box == AV_RB32("ftyp") || box == AV_RB32("moov") || box == AV_RB32("mdat") ||
           box == AV_RB32("wide") || start == AV_RB32("RIFF") || start == AV_RB32("OggS") ||
           start == 0x1A45DFA3 || !memcmp(bytes, "FLV", 3) || start >> 20 == 0x474;
}

/* Taggers leave zeros before the first frame, and a recording of a broadcast starts in mid-frame.
 */
int64_t find_bare_stream(const uint8_t *bytes, int64_t size)
{
    const uint8_t *at = bytes, *end = bytes + size;

    if (size < 8 || is_container(bytes))
        return -1;
    if (read_header(at, end).size && !find_run(at, at + FFMIN(size, LONGEST_FRAME), end))
        return 0; /* very short, or damaged */
    while (at < end && *at == 0)
        at++;
    at = find_run(at, at + FFMIN(end - at, LONGEST_FRAME), end);
    return at ? at - bytes : -1;
}

/* An MP3 may start with a silent frame that describes it. Gives whether this is one. `stated` is
 * then the least number of frames that must follow. */
static bool read_info_frame(packet_list *list, const uint8_t *frame, int size, int64_t *stated)
{
    enum { HAS_FRAMES = 1, HAS_BYTES = 2, HAS_TABLE = 4, HAS_QUALITY = 8 };
    enum { VBRI = 36, LAME_GAPS = 21, DECODER_DELAY = 529 };
    const bool is_mono = frame[3] >> 6 == 3;
    uint8_t copy[256] = {0};

    memcpy(copy, frame, FFMIN((size_t)size, sizeof copy));
    const uint8_t *at = copy + 4 + (is_mpeg_1(frame) ? is_mono ? 17 : 32 : is_mono ? 9 : 17);
    if (memcmp(at, "Xing", 4) != 0 && memcmp(at, "Info", 4) != 0)
        return memcmp(copy + VBRI, "VBRI", 4) == 0;
    const uint32_t flags = AV_RB32(at + 4);
    const int64_t frames = flags & HAS_FRAMES ? AV_RB32(at + 8) : 0;
    at += 8 + 4 * av_popcount(flags & (HAS_FRAMES | HAS_BYTES | HAS_QUALITY)) +
          (flags & HAS_TABLE ? 100 : 0);
    const bool has_gaps = memcmp(at, "LAME", 4) == 0 || memcmp(at, "Lav", 3) == 0;
    *stated = frames - !has_gaps; /* Other encoders may count this frame too. */
    if (has_gaps) {
        list->lead = (AV_RB24(at + LAME_GAPS) >> 12) + DECODER_DELAY;
        list->trail = FFMAX((int)(AV_RB24(at + LAME_GAPS) & 0xFFF) - DECODER_DELAY, 0);
    }
    return true;
}

/* Tags lie between the frames of files that were joined. */
static bool is_tag(const uint8_t *at)
{
    return !memcmp(at, "ID3", 3) || !memcmp(at, "TAG", 3) || !memcmp(at, "APET", 4);
}

static stk_status add_frames(packet_list *list, const uint8_t *at, const uint8_t *end)
{
    const uint32_t kind = read_header(list->bytes, end).kind;

    while (at < end) {
        const frame_header header = read_header(at, end);
        if (header.size > end - at || (*at == 0xFF && end - at < HEADER_BYTES))
            return fail_cut_short("the file ends within frame %d", list->count);
        if (header.size && header.kind == kind) {
            STK_TRY(add_packet(list, at - list->bytes, header.size));
            at += header.size;
            continue;
        }
        const uint8_t *next = find_run(at, end, end);
        if (next == at)
            return stk_fail(STK_ERROR_DATA, "the audio changes its format at frame %d",
                            list->count);
        if (next && !is_tag(at))
            return stk_fail(STK_ERROR_DATA, "the audio is damaged: frame %d has no header",
                            list->count);
        at = next ? next : end;
    }
    return STK_OK;
}

stk_status split_bare_stream(packet_list *list, const uint8_t *bytes, int64_t size)
{
    const int first = read_header(bytes, bytes + size).size;
    int64_t stated = 0;

    list->bytes = bytes;
    list->codec->codec_type = AVMEDIA_TYPE_AUDIO;
    list->codec->codec_id = is_adts(bytes) ? AV_CODEC_ID_AAC : AV_CODEC_ID_MP3;
    const bool has_info =
        !is_adts(bytes) && first <= size && read_info_frame(list, bytes, first, &stated);
    STK_TRY(add_frames(list, bytes + (has_info ? first : 0), bytes + size));
    if (list->count < stated)
        return fail_cut_short("the file has %d of its %" PRId64 " frames", list->count, stated);
    if (list->count > stated + 1)
        list->trail = 0; /* It is not the end of the file that was described. */
    return STK_OK;
}

/* A frame's samples overlap with the two granules before it, and their bits may start up to 511
 * bytes of sound data earlier. */
int first_needed_frame(const packet_list *list, int frame)
{
    enum { RESERVOIR = 511, LONGEST_SIDE_INFO = 4 + 2 + 32 };
    int first = FFMAX(frame - 2, 0);

    for (int bytes = 0; first > 0 && bytes < RESERVOIR; first--)
        bytes += FFMAX(list->packets[first - 1].size - LONGEST_SIDE_INFO, 1);
    return first;
}
