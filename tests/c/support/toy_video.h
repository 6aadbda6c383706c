/* A media backend for tests, so that they need no FFmpeg. Its files are a header and raw planes. */
#ifndef STK_TESTS_TOY_VIDEO_H
#define STK_TESTS_TOY_VIDEO_H

#include <stdatomic.h>
#include <stoker/media.h>

enum { TOY_FPS = 4, MOST_TOY_BYTES = 4096 };

typedef struct toy_video {
    uint8_t frame_count, height, width;
    uint8_t shift; /* of chroma, along both axes */
    bool is_deep, is_grey, is_turned, has_sound, is_costly;
    uint8_t index_mib; /* that its index wastes */
} toy_video;

typedef struct toy_file {
    _Alignas(uint16_t) uint8_t bytes[MOST_TOY_BYTES];
    size_t size;
} toy_file;

/* Its samples are noise. Aborts if they do not fit. */
toy_file make_toy_file(toy_video video);
stk_tensor toy_file_tensor(const toy_file *file);

extern const stk_media_backend toy_backend;
extern atomic_int toy_indexings; /* how often it has been asked for an index */

#endif
