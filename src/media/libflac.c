/* FLAC by libFLAC itself. By way of libsndfile, it takes a fifth longer. */
#include "base/alloc.h"
#include "base/arith.h"
#include "kernels/audio/pcm.h"
#include "media/audio_decoder.h"

#include <FLAC/stream_decoder.h>
#include <errno.h>
#include <string.h>

typedef struct {
    stk_audio_source source;
    int64_t size, position; /* in bytes, from the source's origin */
    FLAC__StreamDecoder *decoder;
    FLAC__StreamMetadata_StreamInfo info;
    stk_status failure;     /* the first that a callback met */
    bool has_run_out;       /* of bytes, since the last frame */
    int64_t base;           /* the number of the first sample, or -1 until it is seen */
    int64_t next;           /* the sample after the last frame */
    FLAC__uint64 frame_end; /* and the byte */

    struct {
        int64_t start, end;
        stk_type type;
        char *to;
    } wanted;

    /* The last frame, if it went past what was wanted: one channel after the other. */
    int32_t *kept;
    size_t kept_capacity;
    int64_t kept_length;
} flac_stream;

static FLAC__StreamDecoderReadStatus read_bytes(const FLAC__StreamDecoder *decoder, FLAC__byte *to,
                                                size_t *bytes, void *context)
{
    flac_stream *s = context;

    (void)decoder;
    *bytes = (size_t)STK_CLAMP(s->size - s->position, 0, (int64_t)*bytes);
    if (s->failure == STK_OK)
        s->failure =
            stk_file_read(&s->source.file, s->source.origin + s->position, to, (int64_t)*bytes);
    if (s->failure != STK_OK)
        return FLAC__STREAM_DECODER_READ_STATUS_ABORT;
    s->position += (int64_t)*bytes;
    return *bytes ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                  : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderSeekStatus seek(const FLAC__StreamDecoder *decoder, FLAC__uint64 offset,
                                          void *context)
{
    flac_stream *s = context;

    (void)decoder;
    s->position = (int64_t)STK_MIN(offset, (FLAC__uint64)s->size);
    return FLAC__STREAM_DECODER_SEEK_STATUS_OK;
}

static FLAC__StreamDecoderTellStatus tell(const FLAC__StreamDecoder *decoder, FLAC__uint64 *offset,
                                          void *context)
{
    (void)decoder;
    *offset = (FLAC__uint64)((const flac_stream *)context)->position;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

static FLAC__StreamDecoderLengthStatus get_size(const FLAC__StreamDecoder *decoder,
                                                FLAC__uint64 *size, void *context)
{
    (void)decoder;
    *size = (FLAC__uint64)((const flac_stream *)context)->size;
    return FLAC__STREAM_DECODER_LENGTH_STATUS_OK;
}

static FLAC__bool is_at_end(const FLAC__StreamDecoder *decoder, void *context)
{
    flac_stream *s = context;

    (void)decoder;
    s->has_run_out |= s->position == s->size;
    return s->position == s->size;
}

/* It is read again after a restart, when the output's shape is already fixed. */
static void take_metadata(const FLAC__StreamDecoder *decoder, const FLAC__StreamMetadata *metadata,
                          void *context)
{
    flac_stream *s = context;

    (void)decoder;
    if (s->info.channels == 0)
        s->info = metadata->data.stream_info;
}

static double seconds_so_far(const flac_stream *s)
{
    return (double)s->next / STK_MAX(s->info.sample_rate, 1);
}

/* libFLAC loses sync in a frame that the file's end cuts. */
static void take_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus error,
                       void *context)
{
    flac_stream *s = context;

    (void)decoder;
    if (s->failure != STK_OK)
        return;
    if (error == FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH)
        s->failure = stk_fail_audio_damaged(seconds_so_far(s), "a frame fails its checksum");
    else if (s->has_run_out)
        s->failure = stk_fail_audio_breaks_off(seconds_so_far(s));
    else
        s->failure =
            stk_fail_audio_damaged(seconds_so_far(s), "a frame is missing, or cannot be read");
}

/* Gives what is wanted of one channel of the frame that ends at `next`. */
static void deliver(const flac_stream *s, int channel, const int32_t *samples, int64_t length)
{
    const int64_t first = s->next - length, channels = s->info.channels;
    const int64_t begin = STK_MAX(first, s->wanted.start), end = STK_MIN(s->next, s->wanted.end);
    const int64_t element = (begin - s->wanted.start) * channels + channel;

    if (begin < end)
        stk_interleave_channel(s->wanted.to + element * (int64_t)stk_type_size(s->wanted.type),
                               s->wanted.type, (int)channels, samples + (begin - first),
                               (int)s->info.bits_per_sample, end - begin);
}

/* libFLAC 1.4 fills a gap with frames of silence. They end at the same byte as the next real one.
 */
static stk_status check_frame(flac_stream *s, const FLAC__FrameHeader *header)
{
    if (s->base < 0) /* A part of a longer stream goes on with that one's numbers. */
        s->base = (int64_t)header->number.sample_number;
    const FLAC__uint64 first = header->number.sample_number - (FLAC__uint64)s->base;
    const FLAC__uint64 last_end = s->frame_end;

    if (header->channels != s->info.channels || header->sample_rate != s->info.sample_rate ||
        header->bits_per_sample != s->info.bits_per_sample)
        return stk_fail_audio_damaged(seconds_so_far(s), "a frame's format is not the header's");
    if (first != (FLAC__uint64)s->next ||
        (FLAC__stream_decoder_get_decode_position(s->decoder, &s->frame_end) &&
         s->frame_end == last_end))
        return stk_fail_audio_damaged(seconds_so_far(s), "a frame is missing");
    if (s->info.total_samples &&
        header->number.sample_number + header->blocksize > s->info.total_samples)
        return stk_fail_audio_damaged(seconds_so_far(s),
                                      "it has more samples than its header says");
    return STK_OK;
}

static stk_status use_frame(flac_stream *s, const FLAC__FrameHeader *header,
                            const FLAC__int32 *const planes[])
{
    const int64_t length = header->blocksize;

    STK_TRY(check_frame(s, header));
    s->next += length;
    s->has_run_out = false;
    s->kept_length = s->next > s->wanted.end ? length : 0;
    STK_TRY(STK_RESERVE(s->kept, s->kept_capacity, s->kept_length * header->channels));
    for (int c = 0; c < (int)header->channels; c++) {
        deliver(s, c, planes[c], length);
        if (s->kept_length)
            memcpy(s->kept + c * length, planes[c], (size_t)length * sizeof *s->kept);
    }
    return stk_check_audio_length(s->next, (int)header->channels);
}

static FLAC__StreamDecoderWriteStatus take_frame(const FLAC__StreamDecoder *decoder,
                                                 const FLAC__Frame *frame,
                                                 const FLAC__int32 *const planes[], void *context)
{
    flac_stream *s = context;

    (void)decoder;
    if (s->failure == STK_OK)
        s->failure = use_frame(s, &frame->header, planes);
    return s->failure == STK_OK ? FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE
                                : FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
}

static bool is_in_state(const flac_stream *s, FLAC__StreamDecoderState state)
{
    return FLAC__stream_decoder_get_state(s->decoder) == state;
}

/* After a call of libFLAC's. Its state also blames memory for some damage, and damage for memory.
 */
static stk_status check(const flac_stream *s, bool has_succeeded)
{
    STK_TRY(s->failure);
    if (has_succeeded)
        return STK_OK;
    if (errno == ENOMEM)
        return stk_fail_audio_memory();
    if (s->has_run_out)
        return stk_fail_audio_breaks_off(seconds_so_far(s));
    return stk_fail_audio_damaged(seconds_so_far(s), "no frame is found there");
}

static stk_status restart(flac_stream *s)
{
    s->next = s->kept_length = 0;
    s->frame_end = 0;
    s->has_run_out = false;
    return check(s, FLAC__stream_decoder_reset(s->decoder));
}

static stk_status decode_frame(flac_stream *s)
{
    return check(s, !is_in_state(s, FLAC__STREAM_DECODER_END_OF_STREAM) &&
                        FLAC__stream_decoder_process_single(s->decoder));
}

/* A file from a pipe states no length, and a part of a longer stream may state that one's. libFLAC
 * stops at any that is stated. */
static stk_status count_samples(flac_stream *s, int64_t *length)
{
    enum { ID3V1_BYTES = 128 };

    STK_TRY(check(s, FLAC__stream_decoder_process_until_end_of_stream(s->decoder)));
    if (s->info.total_samples && (int64_t)s->frame_end + ID3V1_BYTES < s->size)
        return stk_fail_audio_damaged(seconds_so_far(s),
                                      "it has more samples than its header says");
    *length = s->next;
    return restart(s);
}

static stk_status open_flac(stk_audio *audio, const stk_audio_source *source)
{
    flac_stream *s = audio->stream = stk_calloc(1, sizeof *s);

    if (!s)
        return STK_ERROR_MEMORY;
    *s = (flac_stream){*source, .size = stk_audio_source_size(source), .base = -1,
                       .decoder = FLAC__stream_decoder_new()};
    if (!s->decoder || FLAC__stream_decoder_init_stream(
                           s->decoder, read_bytes, seek, tell, get_size, is_at_end, take_frame,
                           take_metadata, take_error, s) != FLAC__STREAM_DECODER_INIT_STATUS_OK)
        return stk_fail_audio_memory();
    errno = 0;
    STK_TRY(check(s, FLAC__stream_decoder_process_until_end_of_metadata(s->decoder)));
    if (s->info.sample_rate == 0)
        return stk_fail(STK_ERROR_DATA, "the FLAC header is damaged: it gives no rate");
    audio->info.length = (int64_t)s->info.total_samples;
    audio->info.sample_rate = (int)s->info.sample_rate;
    audio->info.channels = (int)s->info.channels;
    audio->holds_integers = true;
    if (s->info.total_samples)
        STK_TRY(decode_frame(s)); /* It is kept for the first read. */
    return s->info.total_samples && s->base <= 0 ? STK_OK : count_samples(s, &audio->info.length);
}

/* A failed seek tells no cause, and only the seek table may be wrong. Decoding from the start finds
 * out. */
static stk_status skip_to(flac_stream *s, int64_t sample)
{
    s->next = sample;
    const bool has_arrived =
        FLAC__stream_decoder_seek_absolute(s->decoder, (FLAC__uint64)(s->base + sample));

    STK_TRY(s->failure);
    if (has_arrived)
        return STK_OK;
    return errno == ENOMEM ? stk_fail_audio_memory() : restart(s);
}

/* libFLAC reports no damage while it seeks, so the seek ends a frame early. */
static stk_status read_flac(void *stream, int64_t start, int64_t length, stk_type type, void *to)
{
    flac_stream *s = stream;
    const int64_t landing = start - s->info.max_blocksize;

    errno = 0;
    s->wanted.start = start;
    s->wanted.end = start + length;
    s->wanted.type = type;
    s->wanted.to = to;
    for (int c = 0; s->kept_length && c < (int)s->info.channels; c++)
        deliver(s, c, s->kept + c * s->kept_length, s->kept_length);
    if (landing > s->next)
        STK_TRY(skip_to(s, landing));
    while (s->next < s->wanted.end)
        STK_TRY(decode_frame(s));
    return STK_OK;
}

static void close_flac(void *stream)
{
    flac_stream *s = stream;

    if (s->decoder)
        FLAC__stream_decoder_delete(s->decoder);
    stk_free(s->kept);
    stk_free(s);
}

const stk_audio_decoder stk_libflac_decoder = {open_flac, read_flac, close_flac};
