/* The videos that a node has met. It keeps the indices of the latest in memory, and those that were
 * costly to make in the disk cache. Any thread may call it. */
#ifndef STK_MEDIA_LIBRARY_H
#define STK_MEDIA_LIBRARY_H

#include "storage/cache.h"

#include <stoker/media.h>

typedef struct stk_video_library stk_video_library;

/* `storage` is that of stk_node_storage(). */
stk_status stk_video_library_create(const stk_storage *storage, stk_video_library **library);
void stk_video_library_destroy(stk_video_library *library); /* accepts NULL */
const stk_media_backend *stk_video_library_backend(const stk_video_library *library);

/* An open video, for one thread at a time. It must not be moved. */
typedef struct stk_video {
    const stk_media_backend *backend;
    stk_file file;
    uint64_t version;  /* of the file */
    stk_cache_key key; /* of its place and version, or of its bytes */
    const void *index;
    stk_video_info info;

    struct stk_library_entry *entry;
    bool is_open;
} stk_video;

/* After a failure there is nothing to close, but the size and the version are set if the file was
 * there. `storage` is the library's, or a mount on that. */
stk_status stk_open_video(stk_video_library *library, const stk_storage *storage, const char *path,
                          stk_video *video);
stk_status stk_open_video_bytes(stk_video_library *library, const stk_tensor *bytes,
                                stk_video *video);
void stk_close_video(const stk_video *video);

#endif
