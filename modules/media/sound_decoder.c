#include "sound_decoder.h"

#include "errors.h"

static const enum AVCodecID codecs[] = {
    AV_CODEC_ID_AAC,        AV_CODEC_ID_MP3,       AV_CODEC_ID_MP2,       AV_CODEC_ID_OPUS,
    AV_CODEC_ID_VORBIS,     AV_CODEC_ID_FLAC,      AV_CODEC_ID_ALAC,      AV_CODEC_ID_AC3,
    AV_CODEC_ID_EAC3,       AV_CODEC_ID_PCM_U8,    AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S16BE,
    AV_CODEC_ID_PCM_S24LE,  AV_CODEC_ID_PCM_S24BE, AV_CODEC_ID_PCM_S32LE, AV_CODEC_ID_PCM_F32LE,
    AV_CODEC_ID_PCM_BLURAY,
};

stk_status open_sound_decoder(AVCodecContext **decoder, const AVCodecParameters *parameters,
                              AVRational time_base)
{
    const enum AVCodecID id = parameters->codec_id;
    const AVCodec *codec = NULL;

    for (size_t i = 0; i < FF_ARRAY_ELEMS(codecs); i++)
        codec = codecs[i] == id ? avcodec_find_decoder(id) : codec;
    if (!codec)
        return stk_fail(STK_ERROR_DATA, "the sound has the codec %s, which is not decoded",
                        avcodec_get_name(id));
    *decoder = avcodec_alloc_context3(codec);
    if (!*decoder || avcodec_parameters_to_context(*decoder, parameters) < 0)
        return fail_out_of_memory();
    (*decoder)->pkt_timebase = time_base;
    const int code = avcodec_open2(*decoder, NULL, NULL);
    return code < 0 ? fail_in_ffmpeg(code, "the sound's header is damaged") : STK_OK;
}
