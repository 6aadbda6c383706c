#include "media/library.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "media/backend.h"
#include "storage/stack.h"

#include <pthread.h>
#include <string.h>

enum { BUDGET_BYTES = 64 << 20, BUCKETS = 1 << 12 };

typedef struct stk_library_entry {
    stk_cache_key key;
    void *index;
    size_t bytes;
    atomic_int references;
    struct stk_library_entry *next_in_bucket, *newer;
} entry;

/* With random clips, one index is as likely to be needed again as another, so the oldest goes. */
struct stk_video_library {
    const stk_media_backend *backend;
    const stk_storage *storage;

    pthread_mutex_t lock; /* guards the rest, and the entries' links */
    entry *buckets[BUCKETS];
    entry *oldest, *newest;
    size_t bytes;
};

stk_status stk_video_library_create(const stk_storage *storage, stk_video_library **library)
{
    const stk_media_backend *backend = NULL;

    STK_TRY(stk_find_media_backend("video", &backend));
    STK_TRY(STK_NEW(*library, 1));
    (*library)->backend = backend;
    (*library)->storage = storage;
    pthread_mutex_init(&(*library)->lock, NULL);
    return STK_OK;
}

const stk_media_backend *stk_video_library_backend(const stk_video_library *library)
{
    return library->backend;
}

static void release(entry *e)
{
    if (!e || atomic_fetch_sub(&e->references, 1) > 1)
        return;
    stk_free(e->index);
    stk_free(e);
}

static entry **find_link(stk_video_library *library, stk_cache_key key)
{
    entry **link = &library->buckets[key.low % BUCKETS];

    while (*link && memcmp(&(*link)->key, &key, sizeof key) != 0)
        link = &(*link)->next_in_bucket;
    return link;
}

static void drop_oldest(stk_video_library *library)
{
    entry *oldest = library->oldest;

    *find_link(library, oldest->key) = oldest->next_in_bucket;
    library->oldest = oldest->newer;
    library->bytes -= oldest->bytes;
    release(oldest);
}

void stk_video_library_destroy(stk_video_library *library)
{
    if (!library)
        return;
    while (library->oldest)
        drop_oldest(library);
    pthread_mutex_destroy(&library->lock);
    stk_free(library);
}

static entry *recall(stk_video_library *library, stk_cache_key key)
{
    pthread_mutex_lock(&library->lock);
    entry *found = *find_link(library, key);
    if (found)
        found->references++;
    pthread_mutex_unlock(&library->lock);
    return found;
}

static void keep(stk_video_library *library, entry *e)
{
    pthread_mutex_lock(&library->lock);
    entry **link = find_link(library, e->key);
    if (!*link) { /* Another thread may have been faster. */
        e->references++;
        *link = e;
        *(library->oldest ? &library->newest->newer : &library->oldest) = e;
        library->newest = e;
        library->bytes += e->bytes;
    }
    while (library->bytes > BUDGET_BYTES && library->oldest != library->newest)
        drop_oldest(library);
    pthread_mutex_unlock(&library->lock);
}

static stk_status allocate_index(void *context, size_t bytes, void **memory)
{
    entry *e = context;

    e->bytes = bytes;
    return (*memory = e->index = stk_calloc(bytes, 1)) ? STK_OK : STK_ERROR_MEMORY;
}

static void describe(stk_video *video)
{
    video->index = video->entry->index;
    video->info = (stk_video_info){.size = sizeof video->info};
    video->backend->describe_video(video->index, &video->info);
}

static stk_status make_entry(stk_video_library *library, stk_video *video)
{
    stk_cache *cache = stk_storage_cache(library->storage);

    STK_TRY(STK_NEW(video->entry, 1));
    entry *e = video->entry;
    e->key = video->key;
    atomic_init(&e->references, 1);
    e->index = stk_cache_load_bytes(cache, e->key, &e->bytes);
    const bool is_new = !e->index;
    if (is_new)
        STK_TRY(video->backend->index_video(&video->file, stk_storage_options(library->storage),
                                            (stk_media_sink){allocate_index, e}));
    describe(video);
    if (is_new && video->info.is_costly)
        stk_cache_store_bytes(cache, e->key, e->index, e->bytes);
    keep(library, e);
    return STK_OK;
}

/* An index from the disk may have been made under other limits. */
static stk_status find_index(stk_video_library *library, stk_video *video, stk_cache_key identity)
{
    const char *format = library->backend->version;
    const stk_cache_key parts[] = {identity,
                                   stk_cache_key_of(format, strlen(format)),
                                   {(uint64_t)video->file.size, video->version}};

    if (video->file.size == 0)
        return stk_fail(STK_ERROR_DATA, "the file is empty");
    video->backend = library->backend;
    video->key = stk_cache_key_of(parts, sizeof parts);
    if (!(video->entry = recall(library, video->key)))
        STK_TRY(make_entry(library, video));
    describe(video);
    STK_TRY(stk_check_limit(STK_LIMIT_VIDEO_FRAMES, video->info.frame_count));
    return stk_check_limit(STK_LIMIT_PIXELS, video->info.height * video->info.width);
}

static stk_status close_on_failure(const stk_video *video, stk_status status)
{
    if (status != STK_OK)
        stk_close_video(video);
    return status;
}

stk_status stk_open_video(stk_video_library *library, const stk_storage *storage, const char *path,
                          stk_video *video)
{
    stk_file_info info = {0};

    *video = (stk_video){.file = {.path = path, .storage = storage}};
    STK_TRY(storage->open(storage->context, path, &video->file.handle, &info));
    video->is_open = true;
    video->file.size = info.size;
    video->version = info.version;
    return close_on_failure(video,
                            find_index(library, video, stk_locate_file(library->storage, path)));
}

stk_status stk_open_video_bytes(stk_video_library *library, const stk_tensor *bytes,
                                stk_video *video)
{
    *video = (stk_video){.file = stk_file_in_memory(bytes->data, bytes->shape[0])};
    return close_on_failure(
        video, find_index(library, video, stk_cache_key_of(bytes->data, (size_t)bytes->shape[0])));
}

void stk_close_video(const stk_video *video)
{
    release(video->entry);
    if (video->is_open)
        stk_file_close(&video->file);
}
