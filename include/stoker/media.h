/* A media backend: what turns video files into frames and sound, and decodes the audio files that
 * the library does not, such as MP3 and AAC. Stoker's own is a plug-in on FFmpeg, which the library
 * loads on first use. One that a program loads takes its place.
 *
 * A clip is made in three steps, which may run on different threads: a file is indexed once, the
 * packets that some frames need are read, and those are decoded. An index and packets are the
 * backend's own bytes. They hold no pointers, since the engine copies them and keeps indices in its
 * disk cache. Frames are numbered from 0, in the order in which a player shows them. */
#ifndef STOKER_MEDIA_H
#define STOKER_MEDIA_H

#include <stoker/storage.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where a result goes. `allocate` is called once, and gives memory that is aligned to 8 bytes and
 * not cleared. If it fails, the backend returns its status. */
typedef struct stk_media_sink {
    stk_status (*allocate)(void *context, size_t bytes, void **memory);
    void *context;
} stk_media_sink;

typedef struct stk_video_info {
    size_t size;
    int64_t frame_count, height, width; /* all positive */
    const double *times; /* in the index: seconds from frame 0 to each frame, and then to the end */
    bool flips_y, flips_x, transposes; /* in this order, to turn a frame upright */
    bool is_costly;                    /* to index, so the index is worth a place on disk */
} stk_video_info;

/* A decoded frame of the video's size, which lasts until the visitor returns. */
typedef struct stk_video_frame {
    size_t size;
    int64_t number;
    const void *planes[3]; /* Y, Cb and Cr. The last two are NULL in a grey frame. */
    int64_t strides[3];    /* in bytes */
    int shift_y, shift_x;  /* Chroma is subsampled by 2 to these powers. */
    int depth;             /* 8 to 16 bits. More than 8 are the low ones of a uint16. */
    int matrix;            /* as ITU-T H.273 numbers them; 0 means that the planes are G, B and R */
    bool is_full_range;
} stk_video_frame;

typedef struct stk_decode_request {
    size_t size;
    const void *packets;
    uint64_t video;  /* the same for all packets of one video, and for no others */
    stk_ints frames; /* in rising order, from among those that the packets were read for */
    int64_t max_pixels;
    /* Gets each of those, perhaps more than once. If it fails, so does the request. */
    stk_status (*visit)(void *context, const stk_video_frame *frame);
    void *context;
} stk_decode_request;

typedef struct stk_sound_request {
    size_t size;
    double start; /* as `times` counts */
    int sample_rate, channels;
    int64_t length;
    float *samples; /* interleaved; they arrive as silence */
    bool has_sound; /* The backend sets this, if the file has a sound track. */
} stk_sound_request;

typedef struct stk_audio_info {
    size_t size;
    int64_t length;            /* in samples of one channel */
    int sample_rate, channels; /* positive */
} stk_audio_info;

struct stk_options;

/* Its functions are called on many threads at once. Damage is STK_ERROR_DATA, with the number of
 * the frame; the engine adds the file. */
typedef struct stk_media_backend {
    size_t size;
    const char *version; /* changes whenever an index from the disk cache would no longer do */

    /* Of the options, it obeys max_pixels and max_video_frames. */
    stk_status (*index_video)(const stk_file *file, const struct stk_options *options,
                              stk_media_sink index);
    void (*describe_video)(const void *index, stk_video_info *info);
    /* `frames` are in rising order. */
    stk_status (*read_packets)(const stk_file *file, const void *index, stk_ints frames,
                               stk_media_sink packets);

    /* `*decoder` is what one thread keeps between requests. It starts as NULL. */
    stk_status (*decode)(void **decoder, const stk_decode_request *request);
    void (*close_decoder)(void *decoder); /* accepts NULL */

    stk_status (*read_sound)(const stk_file *file, const void *index, stk_sound_request *request);

    /* Optional, all three. The bytes last until `*audio` is closed, which it is unless it stays
     * NULL, even after a failure. Counting may stop once the length is above max_audio_samples. */
    stk_status (*open_audio)(const void *bytes, int64_t size, const struct stk_options *options,
                             void **audio, stk_audio_info *info);
    /* Gives interleaved samples, the same as in the whole. A read starts no earlier than the one
     * before it ended. */
    stk_status (*read_audio)(void *audio, int64_t start, int64_t length, float *samples);
    void (*close_audio)(void *audio);
} stk_media_backend;

#ifdef __cplusplus
}
#endif
#endif
