/* Opus, with the headers of RFC 7845. */
#include "base/alloc.h"
#include "base/arith.h"
#include "base/little_endian.h"
#include "media/audio_decoder.h"
#include "media/ogg_codec.h"

#include <opus_multistream.h>

enum { CHANNELS = 9, PRE_SKIP = 10, INPUT_RATE = 12, GAIN = 16, FAMILY = 18, STREAMS = 19 };
enum { MAPPING = STREAMS + 2, GRANULE_RATE = 48000, LONGEST_PACKET = GRANULE_RATE * 120 / 1000 };

typedef struct {
    OpusMSDecoder *decoder;
    float *samples;
} opus_state;

/* As in DALI, the least of the codec's rates that holds the source's. */
static int rate_for(uint64_t source_rate)
{
    static const int rates[] = {8000, 12000, 16000, 24000};

    for (size_t i = 0; source_rate && i < STK_COUNT(rates); i++)
        if (source_rate <= (uint64_t)rates[i])
            return rates[i];
    return GRANULE_RATE;
}

/* Family 0 is one stream, of one or two channels. Family 3 needs a matrix, and is not decoded. */
static OpusMSDecoder *make_decoder(const uint8_t *head, int64_t size, int rate, int *error)
{
    static const uint8_t plain[] = {1, 0, 0, 1}, coupled[] = {1, 1, 0, 1};
    const int channels = head[CHANNELS], family = head[FAMILY];
    const uint8_t *table = family ? head + STREAMS : channels == 2 ? coupled : plain;

    if (family ? family == 3 || size < MAPPING + channels : channels > 2)
        return NULL;
    return opus_multistream_decoder_create(rate, channels, table[0], table[1], table + 2, error);
}

static stk_status read_header(void **state, int number, const stk_ogg_packet *packet,
                              stk_ogg_format *format)
{
    const uint8_t *head = packet->bytes;
    opus_state *o = NULL;
    int error = OPUS_OK;

    if (number > 0) /* the tags */
        return STK_OK;
    STK_TRY(STK_NEW(o, 1));
    *state = o;
    if (packet->size <= FAMILY)
        return stk_fail(STK_ERROR_DATA, "the Opus header is too short");
    const int rate = rate_for(stk_little_endian(head + INPUT_RATE, 4));
    o->decoder = make_decoder(head, packet->size, rate, &error);
    if (error == OPUS_ALLOC_FAIL)
        return stk_fail_audio_memory();
    if (!o->decoder)
        return stk_fail(STK_ERROR_DATA, "the Opus header is damaged, or not supported");
    opus_multistream_decoder_ctl(o->decoder,
                                 OPUS_SET_GAIN((int16_t)stk_little_endian(head + GAIN, 2)));
    *format = (stk_ogg_format){rate, head[CHANNELS], GRANULE_RATE / rate,
                               (int64_t)stk_little_endian(head + PRE_SKIP, 2)};
    return STK_NEW(o->samples, LONGEST_PACKET * format->channels);
}

static int64_t count_granules(void *state, const stk_ogg_packet *packet)
{
    (void)state;
    return packet->size > INT32_MAX
               ? -1
               : opus_packet_get_nb_samples(packet->bytes, (opus_int32)packet->size, GRANULE_RATE);
}

static int64_t decode(void *state, const stk_ogg_packet *packet, const float **samples)
{
    const opus_state *o = state;

    *samples = o->samples;
    return opus_multistream_decode_float(o->decoder, packet->bytes, (opus_int32)packet->size,
                                         o->samples, LONGEST_PACKET, false);
}

static void restart(void *state)
{
    opus_multistream_decoder_ctl(((opus_state *)state)->decoder, OPUS_RESET_STATE);
}

static void close_state(void *state)
{
    const opus_state *o = state;

    if (o->decoder)
        opus_multistream_decoder_destroy(o->decoder);
    stk_free(o->samples);
    stk_free(o);
}

/* After a jump, it would only come near the samples that it gives from the start. */
const stk_ogg_codec stk_opus_codec = {2,      false,   read_header, count_granules,
                                      decode, restart, close_state};
