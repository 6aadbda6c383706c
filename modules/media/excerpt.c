#include "excerpt.h"

#include "errors.h"
#include "packet_reader.h"

/* Packets past the last that is needed, with which a decoder can stay ready for the next clip. */
enum { LOOKAHEAD = 8 };

typedef struct {
    const video *video;
    packet_reader reader;
    run *runs;
    int32_t run_count;
} writer;

excerpt view_excerpt(const void *block)
{
    const video_header *header = block;
    excerpt e = {.header = *header, .packets = (packet_info *)(header + 1)};

    e.frames = (excerpt_frame *)(e.packets + header->packet_count);
    e.packet_numbers = (int32_t *)(e.frames + header->frame_count);
    e.extradata = (uint8_t *)(e.packet_numbers + header->packet_count);
    e.data = e.extradata + header->codec.extradata_size;
    return e;
}

static void find_runs(writer *w, stk_ints frames)
{
    const video *v = w->video;
    run last = {0};

    for (int64_t i = 0; i < frames.count; i++) {
        const run found =
            find_run(v->packets, v->header.packet_count, v->frame_packets[frames.at[i]], last);
        w->run_count += i == 0 || found.begin != last.begin;
        w->runs[w->run_count - 1] = last = found;
    }
    w->runs[w->run_count - 1].end = FFMIN(last.end + LOOKAHEAD, v->header.packet_count);
}

/* A lone run is read whole at once, since it stays in the buffer until it is copied. */
static stk_status move_to_true_key(writer *w, run *r, run previous)
{
    const video *v = w->video;
    packet_data data;

    while (r->begin > previous.end && !v->packets[r->begin].opens_run) {
        STK_TRY(
            read_packet(&w->reader, r->begin, w->run_count == 1 ? r->end : r->begin + 1, &data));
        if (!inspect_packet(&v->header.bitstream, data.bytes, data.size).needs_earlier)
            break;
        r->begin = find_run(v->packets, v->header.packet_count, r->begin - 1, previous).begin;
    }
    return STK_OK;
}

/* A container may call a frame a key frame although those after it need earlier ones. */
static stk_status check_keys(writer *w)
{
    int32_t kept = 0;
    run last = {0};

    for (int32_t i = 0; i < w->run_count; i++) {
        run r = w->runs[i];
        STK_TRY(move_to_true_key(w, &r, last));
        kept += i == 0 || r.begin != last.begin;
        w->runs[kept - 1] = last = r;
    }
    w->run_count = kept;
    return STK_OK;
}

static stk_status allocate(const writer *w, int64_t frame_count, stk_media_sink sink, excerpt *e)
{
    video_header header = w->video->header;
    size_t bytes = sizeof header + (size_t)frame_count * sizeof(excerpt_frame) +
                   (size_t)header.codec.extradata_size;
    void *block = NULL;

    header.frame_count = (int32_t)frame_count;
    header.packet_count = 0;
    for (const run *r = w->runs; r < w->runs + w->run_count; r++)
        for (int32_t at = r->begin; at < r->end; at++, header.packet_count++)
            bytes +=
                sizeof(packet_info) + sizeof(int32_t) + w->video->packets[at].size + PACKET_SLACK;
    STK_TRY(sink.allocate(sink.context, bytes, &block));
    *e = view_excerpt(memcpy(block, &header, sizeof header));
    memcpy(e->extradata, w->video->extradata, (size_t)header.codec.extradata_size);
    return STK_OK;
}

static stk_status copy_packets(writer *w, const excerpt *e)
{
    int64_t position = 0;
    int32_t count = 0;
    packet_data data;

    for (const run *r = w->runs; r < w->runs + w->run_count; r++) {
        for (int32_t at = r->begin; at < r->end; at++, position += data.size) {
            STK_TRY(read_packet(&w->reader, at, r->end, &data));
            memcpy(e->data + position, data.bytes, (size_t)data.size);
            packet_info *copy = memcpy(&e->packets[count], &w->video->packets[at], sizeof *copy);
            copy->position = position;
            copy->size = (unsigned)data.size;
            copy->opens_run = at == r->begin;
            if (copy->is_key &&
                inspect_packet(&e->header.bitstream, data.bytes, data.size).needs_earlier)
                copy->is_key = false;
            e->packet_numbers[count++] = at;
        }
    }
    return STK_OK;
}

static int by_number(const void *one, const void *other)
{
    return FFDIFFSIGN(*(const int32_t *)one, *(const int32_t *)other);
}

static stk_status write_all(writer *w, stk_ints frames, stk_media_sink sink)
{
    excerpt e;

    find_runs(w, frames);
    if (!w->video->header.keys_are_checked)
        STK_TRY(check_keys(w));
    STK_TRY(allocate(w, frames.count, sink, &e));
    STK_TRY(copy_packets(w, &e));
    for (int64_t i = 0; i < frames.count; i++) {
        const int32_t *packet = bsearch(&w->video->frame_packets[frames.at[i]], e.packet_numbers,
                                        (size_t)e.header.packet_count, sizeof(int32_t), by_number);
        if (!packet)
            return stk_fail(
                STK_ERROR_DATA,
                "the video is damaged at frame %d: its time contradicts the key frames'",
                (int)frames.at[i]);
        e.frames[i] = (excerpt_frame){(int32_t)frames.at[i], (int32_t)(packet - e.packet_numbers)};
    }
    return STK_OK;
}

stk_status write_excerpt(const stk_file *file, const video *v, stk_ints frames, stk_media_sink sink)
{
    input in = {.file = file};
    writer w = {v, .reader = {.in = &in, .video = v},
                .runs = av_malloc_array((size_t)frames.count, sizeof(run))};
    const stk_status status = w.runs ? write_all(&w, frames, sink) : fail_out_of_memory();

    close_packet_reader(&w.reader);
    free_input(&in);
    av_free(w.runs);
    return status;
}
