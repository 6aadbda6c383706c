#include "packet_reader.h"

#include "errors.h"

void close_packet_reader(packet_reader *r)
{
    close_demuxer(&r->demuxer);
}

static stk_status fail_lost(int32_t number)
{
    return stk_fail(STK_ERROR_DATA, "the video's packet %d is not where it was found before",
                    number);
}

/* Of the packets that the table has. */
static stk_status demux_next(packet_reader *r, int32_t wanted)
{
    bool has_ended = false;

    do
        STK_TRY(demux(&r->demuxer, &has_ended));
    while (!has_ended && r->demuxer.packet->size == 0);
    return has_ended ? fail_lost(wanted) : STK_OK;
}

static stk_status jump_to(packet_reader *r, int32_t number)
{
    const int64_t position = r->video->packets[number].position;
    const int code = av_seek_frame(r->demuxer.format, -1, position, AVSEEK_FLAG_BYTE);

    STK_TRY(r->demuxer.failure);
    if (code < 0)
        return fail_in_ffmpeg(code, "the video's packet %d cannot be reached", number);
    do
        STK_TRY(demux_next(r, number));
    while (r->demuxer.packet->pos < position);
    return r->demuxer.packet->pos == position ? STK_OK : fail_lost(number);
}

static stk_status rewind_to(packet_reader *r, int32_t number)
{
    if (r->demuxer.format && number >= r->next)
        return STK_OK;
    close_demuxer(&r->demuxer);
    r->next = 0;
    r->in->wanted_end = 0;
    return open_demuxer(&r->demuxer, r->in, AVMEDIA_TYPE_VIDEO);
}

/* A demuxer and its parser each know a packet's end only from the next one. */
static int64_t position_after(const video *v, int32_t end)
{
    enum { DEMUXER_DELAY = 3, DEMUXER_BUFFER = 1 << 15 };
    const int32_t count =
        FFMIN(end + (v->header.is_direct ? 0 : DEMUXER_DELAY), v->header.packet_count);
    const packet_info *last = &v->packets[count - 1];

    return last->position + last->size + (v->header.is_direct ? 0 : DEMUXER_BUFFER);
}

static stk_status demux_up_to(packet_reader *r, int32_t number)
{
    const int32_t next = r->next;

    r->next = number + 1;
    if (number > next && r->demuxer.container->is_packet_stream &&
        r->video->packets[number].position > r->video->packets[number - 1].position)
        return jump_to(r, number);
    for (int32_t at = next; at <= number; at++)
        STK_TRY(demux_next(r, number));
    return STK_OK;
}

stk_status read_packet(packet_reader *r, int32_t number, int32_t end, packet_data *data)
{
    const packet_info *packet = &r->video->packets[number];

    if (r->video->header.is_direct) {
        data->size = packet->size;
        if (packet->position > r->in->file->size - data->size)
            return fail_lost(number);
        r->in->wanted_end = position_after(r->video, end);
        return peek_input(r->in, packet->position, packet->size, &data->bytes);
    }
    STK_TRY(rewind_to(r, number));
    r->in->wanted_end = position_after(r->video, end);
    STK_TRY(demux_up_to(r, number));
    *data = (packet_data){r->demuxer.packet->data, r->demuxer.packet->size};
    return abs(data->size - (int)packet->size) <= PACKET_SLACK ? STK_OK : fail_lost(number);
}
