#include "base/alloc.h"
#include "media/ogg_codec.h"

#include <vorbis/codec.h>

enum { HEADERS = 3 };

typedef struct {
    vorbis_info info;
    vorbis_comment comment;
    vorbis_dsp_state synthesis;
    vorbis_block block;
    long last_block_size;
    float *samples;
} vorbis_state;

static ogg_packet packet_for_libvorbis(const stk_ogg_packet *packet)
{
    return (ogg_packet){(unsigned char *)packet->bytes, (long)packet->size, .granulepos = -1};
}

static stk_status read_header(void **state, int number, const stk_ogg_packet *packet,
                              stk_ogg_format *format)
{
    vorbis_state *v = *state;
    ogg_packet header = packet_for_libvorbis(packet);

    if (number == 0) {
        STK_TRY(STK_NEW(v, 1));
        *state = v;
        vorbis_info_init(&v->info);
        header.b_o_s = true;
    }
    if (vorbis_synthesis_headerin(&v->info, &v->comment, &header) != 0 ||
        (number == HEADERS - 1 && (vorbis_synthesis_init(&v->synthesis, &v->info) != 0 ||
                                   vorbis_block_init(&v->synthesis, &v->block) != 0)) ||
        v->info.rate > INT32_MAX)
        return stk_fail(STK_ERROR_DATA, "the Vorbis header is damaged");
    *format = (stk_ogg_format){(int)v->info.rate, v->info.channels, 1, 0};
    if (number < HEADERS - 1)
        return STK_OK;
    return STK_NEW(v->samples,
                   (size_t)vorbis_info_blocksize(&v->info, 1) * (size_t)format->channels);
}

/* A packet completes the sound from the middle of the block before it to the middle of its own. */
static int64_t count_granules(void *state, const stk_ogg_packet *packet)
{
    vorbis_state *v = state;
    ogg_packet sound = packet_for_libvorbis(packet);
    const long last = v->last_block_size, size = vorbis_packet_blocksize(&v->info, &sound);

    v->last_block_size = size;
    return size < 0 ? -1 : last ? (last + size) / 4 : 0;
}

static int64_t decode(void *state, const stk_ogg_packet *packet, const float **samples)
{
    vorbis_state *v = state;
    ogg_packet sound = packet_for_libvorbis(packet);
    const int64_t channels = v->info.channels;
    float **planes = NULL;

    if (vorbis_synthesis(&v->block, &sound) != 0 ||
        vorbis_synthesis_blockin(&v->synthesis, &v->block) != 0)
        return -1;
    const int length = vorbis_synthesis_pcmout(&v->synthesis, &planes);
    for (int64_t c = 0; c < channels; c++)
        for (int i = 0; i < length; i++)
            v->samples[i * channels + c] = planes[c][i];
    vorbis_synthesis_read(&v->synthesis, length);
    *samples = v->samples;
    return length;
}

static void restart(void *state)
{
    vorbis_state *v = state;

    v->last_block_size = 0;
    vorbis_synthesis_restart(&v->synthesis);
}

static void close_state(void *state)
{
    vorbis_state *v = state;

    vorbis_block_clear(&v->block);
    vorbis_dsp_clear(&v->synthesis);
    vorbis_comment_clear(&v->comment);
    vorbis_info_clear(&v->info);
    stk_free(v->samples);
    stk_free(v);
}

const stk_ogg_codec stk_vorbis_codec = {HEADERS, true,    read_header, count_granules,
                                        decode,  restart, close_state};
