#include "demuxer.h"

#include "errors.h"

enum { IO_BUFFER_BYTES = 1 << 13 };

static int read_bytes(void *context, uint8_t *to, int wanted)
{
    demuxer *d = context;
    const bool is_blank = d->position >= d->blank_begin && d->position < d->blank_end;
    const int64_t bytes =
        FFMIN(wanted, (is_blank ? d->blank_end : d->in->file->size) - d->position);
    const uint8_t *data = NULL;

    if (bytes <= 0)
        return AVERROR_EOF;
    if (d->failure == STK_OK && !is_blank)
        d->failure = peek_input(d->in, d->position, bytes, &data);
    if (d->failure != STK_OK)
        return AVERROR_EXIT;
    if (data)
        memcpy(to, data, (size_t)bytes);
    d->position += bytes;
    return (int)bytes;
}

/* FFmpeg itself resolves any other origin. */
static int64_t seek(void *context, int64_t offset, int whence)
{
    demuxer *d = context;

    if (whence == AVSEEK_SIZE)
        return d->in->file->size;
    if (whence != SEEK_SET || offset < 0)
        return AVERROR(EINVAL);
    return d->position = offset;
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                          AVDictionary **options)
{
    (void)format, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

static stk_status allocate(demuxer *d)
{
    uint8_t *buffer = av_malloc(IO_BUFFER_BYTES);

    d->io =
        buffer ? avio_alloc_context(buffer, IO_BUFFER_BYTES, 0, d, read_bytes, NULL, seek) : NULL;
    if (!d->io)
        av_free(buffer);
    d->packet = av_packet_alloc();
    d->format = avformat_alloc_context();
    if (!d->io || !d->packet || !d->format)
        return fail_out_of_memory();
    d->format->pb = d->io;
    d->format->io_open = refuse_to_open;
    d->format->flags |= AVFMT_FLAG_CUSTOM_IO;
    return STK_OK;
}

/* Streams that are discarded cost no reading in most containers. */
static void choose_stream(demuxer *d)
{
    for (unsigned i = 0; i < d->format->nb_streams; i++) {
        AVStream *stream = d->format->streams[i];
        const bool is_better =
            !d->stream || (stream->disposition & ~d->stream->disposition & AV_DISPOSITION_DEFAULT);
        if (is_better && stream->codecpar->codec_type == d->type &&
            !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC))
            d->stream = stream;
    }
    for (unsigned i = 0; d->stream && i < d->format->nb_streams; i++)
        if (d->format->streams[i] != d->stream)
            d->format->streams[i]->discard = AVDISCARD_ALL;
}

stk_status open_demuxer(demuxer *d, input *in, enum AVMediaType type)
{
    const AVInputFormat *kind = NULL;

    *d = (demuxer){.in = in, .type = type};
    STK_TRY(allocate(d));
    if (av_probe_input_buffer2(d->io, &kind, "", NULL, 0, 0) == AVERROR(ENOMEM))
        return fail_out_of_memory();
    STK_TRY(d->failure);
    STK_TRY(find_container(in, kind ? kind->name : NULL, &d->container));
    if (d->container->check_length)
        STK_TRY(d->container->check_length(in));
    if (type == AVMEDIA_TYPE_VIDEO)
        d->format->flags |=
            AVFMT_FLAG_NOFILLIN | (d->container->is_packet_stream ? 0 : AVFMT_FLAG_NOPARSE);
    clear_logged_error();
    const int code = avformat_open_input(&d->format, "", kind, NULL);
    STK_TRY(d->failure);
    if (code < 0)
        return fail_in_ffmpeg(code, "the %s's header is damaged", kind_name());
    choose_stream(d);
    return STK_OK;
}

void close_demuxer(demuxer *d)
{
    av_packet_free(&d->packet);
    avformat_close_input(&d->format);
    if (d->io)
        av_freep(&d->io->buffer);
    avio_context_free(&d->io);
}

stk_status demux(demuxer *d, bool *has_ended)
{
    *has_ended = !d->stream && !(d->format->ctx_flags & AVFMTCTX_NOHEADER);
    clear_logged_error();
    while (!*has_ended) {
        av_packet_unref(d->packet);
        const int code = av_read_frame(d->format, d->packet);
        STK_TRY(d->failure);
        *has_ended = code == AVERROR_EOF;
        if (code < 0 && !*has_ended)
            return fail_in_ffmpeg(code, "the %s is damaged near byte %" PRId64, kind_name(),
                                  avio_tell(d->io));
        if (!d->stream)
            choose_stream(d);
        if (d->stream && d->packet->stream_index == d->stream->index)
            break;
    }
    return STK_OK;
}

/* FFmpeg tells a packet's time only with its data. Unbuffered, it asks for just those bytes. */
stk_status demux_without_data(demuxer *d, int number, bool *has_ended)
{
    const AVIndexEntry *entry = avformat_index_get_entry(d->stream, number);

    d->io->direct = 1;
    d->blank_begin = d->blank_end = 0;
    if (entry && entry->pos > d->in->file->size - entry->size)
        return fail_cut_short("the file ends before frame %d", number);
    if (entry) {
        d->blank_begin = entry->pos;
        d->blank_end = entry->pos + entry->size;
    }
    return demux(d, has_ended);
}
