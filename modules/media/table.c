#include "table.h"

/* The arrays follow the header, the widest first. */
static video lay_out(void *index, const video_header *header)
{
    video v = {.header = *header, .packets = (packet_info *)((video_header *)index + 1)};

    v.times = (double *)(v.packets + header->packet_count);
    v.frame_packets = (int32_t *)(v.times + header->frame_count + 1);
    v.extradata = (uint8_t *)(v.frame_packets + header->frame_count);
    return v;
}

stk_status write_index(const video *v, stk_media_sink sink)
{
    const size_t frames = (size_t)v->header.frame_count;
    const size_t packet_bytes = (size_t)v->header.packet_count * sizeof(packet_info);
    const size_t time_bytes = (frames + 1) * sizeof(double), frame_bytes = frames * sizeof(int32_t);
    const size_t extradata_bytes = (size_t)v->header.codec.extradata_size;
    void *index = NULL;

    STK_TRY(sink.allocate(
        sink.context,
        sizeof(video_header) + packet_bytes + time_bytes + frame_bytes + extradata_bytes, &index));
    const video copy = lay_out(memcpy(index, &v->header, sizeof v->header), &v->header);
    memcpy(copy.packets, v->packets, packet_bytes);
    memcpy(copy.times, v->times, time_bytes);
    memcpy(copy.frame_packets, v->frame_packets, frame_bytes);
    if (extradata_bytes > 0)
        memcpy(copy.extradata, v->extradata, extradata_bytes);
    return STK_OK;
}

video view_index(const void *index)
{
    return lay_out((void *)index, index);
}

run find_run(const packet_info *packets, int32_t count, int32_t packet, run previous)
{
    const bool has_tail = packet + 1 < count && packets[packet + 1].is_frameless;
    const run alone = {.end = FFMAX(packet + 1 + has_tail, previous.end)};
    int keys_to_pass = packets[packet].is_leading;

    for (int32_t at = packet; at >= previous.end; at--) {
        const bool is_start = packets[at].is_key && keys_to_pass-- == 0;
        if (packets[at].opens_run || (is_start && at > previous.end))
            return (run){at, alone.end};
    }
    return (run){previous.begin, alone.end};
}
