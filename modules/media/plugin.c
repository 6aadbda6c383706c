/* Video, MP3 and AAC, by FFmpeg. The library loads this plug-in when a pipeline first needs it. */
#include "audio.h"
#include "errors.h"
#include "excerpt.h"
#include "frames.h"
#include "scan.h"
#include "sound.h"

#include <libavformat/version.h>
#include <stoker/plugin.h>

/* Beyond these, making an index again costs more than reading it from disk. */
enum { MANY_BYTES = 4 << 20, MANY_PACKETS = 4096 };

static stk_status make_index(scan *s, stk_media_sink index)
{
    video_header *header = &s->video.header;

    STK_TRY(scan_packets(s));
    STK_TRY(order_frames(s));
    header->is_costly =
        header->was_decoded || s->in.bytes_read > MANY_BYTES || header->packet_count > MANY_PACKETS;
    return write_index(&s->video, index);
}

static stk_status index_video(const stk_file *file, const stk_options *options,
                              stk_media_sink index)
{
    scan s = {.options = options, .in = {.file = file}};

    enter_ffmpeg(VIDEO_FILE);
    const stk_status status = make_index(&s, index);
    free_scan(&s);
    return leave_ffmpeg(status);
}

static void describe_video(const void *index, stk_video_info *info)
{
    const video v = view_index(index);

    info->frame_count = v.header.frame_count;
    info->height = v.header.height;
    info->width = v.header.width;
    info->times = v.times;
    info->flips_y = v.header.flips_y;
    info->flips_x = v.header.flips_x;
    info->transposes = v.header.transposes;
    info->is_costly = v.header.is_costly;
}

static stk_status read_packets(const stk_file *file, const void *index, stk_ints frames,
                               stk_media_sink packets)
{
    const video v = view_index(index);

    enter_ffmpeg(VIDEO_FILE);
    return leave_ffmpeg(write_excerpt(file, &v, frames, packets));
}

static stk_status decode(void **kept, const stk_decode_request *request)
{
    enter_ffmpeg(VIDEO_FILE);
    return leave_ffmpeg(decode_frames(kept, request));
}

static stk_status read_sound(const stk_file *file, const void *index, stk_sound_request *request)
{
    enter_ffmpeg(VIDEO_FILE);
    return leave_ffmpeg(decode_sound(file, index, request));
}

static stk_status open_audio(const void *bytes, int64_t size, const stk_options *options,
                             void **audio, stk_audio_info *info)
{
    audio_stream *stream = NULL;

    enter_ffmpeg(AUDIO_FILE);
    const stk_status status =
        open_audio_stream(&stream, bytes, size, options->max_audio_samples, info);
    *audio = stream;
    return leave_ffmpeg(status);
}

static stk_status read_audio(void *audio, int64_t start, int64_t length, float *samples)
{
    enter_ffmpeg(AUDIO_FILE);
    return leave_ffmpeg(read_audio_stream(audio, start, length, samples));
}

static const stk_media_backend ffmpeg = {
    .size = sizeof ffmpeg,
    .version = "index 2, " LIBAVFORMAT_IDENT ", " LIBAVCODEC_IDENT,
    .index_video = index_video,
    .describe_video = describe_video,
    .read_packets = read_packets,
    .decode = decode,
    .close_decoder = close_kept_decoder,
    .read_sound = read_sound,
    .open_audio = open_audio,
    .read_audio = read_audio,
    .close_audio = close_audio_stream,
};

STK_REGISTER_MEDIA_BACKEND(ffmpeg);
