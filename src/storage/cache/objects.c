/* Objects, in segment files: a header with an entry for each page, and then the pages, with holes
 * for those that are missing. A page is written before its entry. */
#include "base/arith.h"
#include "os/quota.h"
#include "storage/cache/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = STK_CACHE_PAGE, PAGES = 16, SEGMENT = PAGES * PAGE };

typedef struct {
    uint64_t tag; /* says which page of which version this is; 0 for none */
    uint64_t checksum;
} entry;

enum { HEADER = PAGES * sizeof(entry) };

/* Offsets and the numbers of pages count from the object's start. */
typedef struct {
    const stk_cached_object *object;
    int file;
    entry entries[PAGES];
} segment;

static int64_t segment_end(int64_t offset, int64_t end)
{
    return offset + STK_MIN(SEGMENT - offset % SEGMENT, end - offset);
}

static int64_t place_of(int64_t offset)
{
    return HEADER + offset % SEGMENT;
}

static int64_t page_size(const stk_cached_object *object, int64_t page)
{
    return STK_MIN(PAGE, object->size - page * PAGE);
}

static uint64_t tag_of(const stk_cached_object *object, int64_t page)
{
    const uint64_t parts[] = {object->key.high, object->key.low, object->version,
                              (uint64_t)object->size, (uint64_t)page};

    return stk_cache_key_of(parts, sizeof parts).low | 1;
}

static entry entry_for(const stk_cached_object *object, int64_t page, const void *data)
{
    const uint64_t tag = tag_of(object, page);

    return (entry){tag, stk_cache_key_of(data, (size_t)page_size(object, page)).low ^ tag};
}

static bool write_entries(int file, int64_t page, const entry *entries, int64_t count)
{
    return stk_cache_write_file(file, entries, count * (int64_t)sizeof *entries,
                                page % PAGES * (int64_t)sizeof *entries);
}

/* Reading. */

/* One that cannot be read has no pages. */
static segment open_segment(stk_cache *cache, const stk_cached_object *object, int64_t offset)
{
    const stk_cache_name name = stk_cache_segment_name(object->key, offset / SEGMENT);
    segment opened = {object, cache ? stk_cache_open_file(cache, name.text, O_RDONLY) : -1, {{0}}};

    if (opened.file >= 0 && stk_cache_read_file(opened.file, opened.entries, HEADER, 0) < HEADER)
        memset(opened.entries, 0, HEADER);
    return opened;
}

/* Where the pages from `offset` on stop seeming to be here, or to be missing. */
static int64_t run_end(const segment *from, int64_t offset, int64_t end, bool are_here)
{
    while (offset < end) {
        const int64_t page = offset / PAGE;
        if ((from->entries[page % PAGES].tag == tag_of(from->object, page)) != are_here)
            break;
        offset += STK_MIN(PAGE - offset % PAGE, end - offset);
    }
    return offset;
}

/* These give how many bytes were sound. */
static int64_t read_pages(const segment *from, int64_t offset, char *to, int64_t bytes)
{
    const int64_t got = stk_cache_read_file(from->file, to, bytes, place_of(offset));
    int64_t done = 0;

    for (int64_t page = offset / PAGE; done < bytes; page++) {
        const int64_t size = page_size(from->object, page);
        if (done + size > got || entry_for(from->object, page, to + done).checksum !=
                                     from->entries[page % PAGES].checksum)
            break;
        done += size;
    }
    return done;
}

static int64_t read_part_of_page(const segment *from, int64_t offset, char *to, int64_t bytes)
{
    const int64_t skipped = offset % PAGE;
    char page[PAGE];

    if (!read_pages(from, offset - skipped, page, page_size(from->object, offset / PAGE)))
        return 0;
    bytes = STK_MIN(bytes, PAGE - skipped);
    memcpy(to, page + skipped, (size_t)bytes);
    return bytes;
}

static int64_t read_range(const segment *from, int64_t offset, char *to, int64_t bytes)
{
    const int64_t end = offset + bytes;
    const int64_t pages_end = end == from->object->size ? end : end - end % PAGE;
    int64_t at = offset;

    for (int64_t got = 1; at < end && got > 0; at += got)
        got = at % PAGE == 0 && at < pages_end
                  ? read_pages(from, at, to + (at - offset), pages_end - at)
                  : read_part_of_page(from, at, to + (at - offset), end - at);
    return at - offset;
}

/* So that a damaged page no longer seems to be here. */
static void drop_page(stk_cache *cache, stk_cache_key key, int64_t page)
{
    const stk_cache_name name = stk_cache_segment_name(key, page / PAGES);
    int64_t size = 0;
    const int file = stk_cache_open_own_file(cache, name.text, 0, &size);

    if (file >= 0 && STK_MIN(size, stk_max_file_bytes()) >= HEADER)
        write_entries(file, page, &(entry){0}, 1);
    stk_cache_close_file(file);
}

static int64_t read_segment(stk_cache *cache, const stk_cached_object *object, int64_t offset,
                            char *to, int64_t end)
{
    const segment from = open_segment(cache, object, offset);
    const int64_t listed = run_end(&from, offset, end, true) - offset;
    const int64_t got = read_range(&from, offset, to, listed);

    if (got > 0)
        stk_cache_mark_used(from.file);
    stk_cache_close_file(from.file);
    if (got < listed)
        drop_page(cache, object->key, (offset + got) / PAGE);
    return got;
}

int64_t stk_cache_read(stk_cache *cache, const stk_cached_object *object, int64_t offset, void *to,
                       int64_t bytes)
{
    const int64_t end = offset + STK_MIN(bytes, object->size - offset);
    int64_t at = offset;

    for (int64_t stop = at; at == stop && at < end;) {
        stop = segment_end(at, end);
        at += read_segment(cache, object, at, (char *)to + (at - offset), stop);
    }
    return at - offset;
}

int64_t stk_cache_count_missing(stk_cache *cache, const stk_cached_object *object, int64_t offset,
                                int64_t bytes)
{
    int64_t at = offset;

    for (int64_t stop = at; cache && at == stop && at - offset < bytes;) {
        const segment from = open_segment(cache, object, at);
        stop = segment_end(at, offset + bytes);
        at = run_end(&from, at, stop, false);
        stk_cache_close_file(from.file);
    }
    return cache ? at - offset : bytes;
}

bool stk_cache_may_hold(stk_cache *cache, stk_cache_key key, int64_t offset)
{
    const stk_cached_object any = {.key = key};
    const segment from = open_segment(cache, &any, offset);

    stk_cache_close_file(from.file);
    return from.entries[offset / PAGE % PAGES].tag != 0;
}

/* Writing. */

/* A file gets its size before its pages, so a recount sees all that it is going to take. */
static int open_with_room(stk_cache *cache, const char *name, int64_t size)
{
    stk_cache_reservation reservation;
    int64_t present = 0;
    int file = stk_cache_open_own_file(cache, name, 0, &present);
    struct stat facts;

    if (file >= 0 && present >= size)
        return file;
    if (file >= 0)
        stk_cache_mark_used(file);
    if (!stk_cache_reserve(cache, stk_cache_cost(size) - stk_cache_cost(present), &reservation)) {
        stk_cache_close_file(file);
        return -1;
    }
    if (file < 0)
        file = stk_cache_open_own_file(cache, name, O_CREAT, NULL);
    const bool has_room = file >= 0 && fstat(file, &facts) == 0 &&
                          (facts.st_size >= size || TEMP_FAILURE_RETRY(ftruncate(file, size)) == 0);
    if (!has_room) {
        stk_cache_warn_errno(cache);
        stk_cache_close_file(file);
    }
    stk_cache_release(cache, &reservation);
    return has_room ? file : -1;
}

static bool write_segment(stk_cache *cache, const stk_cached_object *object, int64_t offset,
                          const char *data, int64_t bytes)
{
    const int64_t room = stk_cache_max_file_size(cache) - place_of(offset);
    entry entries[PAGES];
    int count = 0;

    if (bytes > room) {
        stk_cache_warn_of_size(cache, place_of(offset) + bytes);
        bytes = room / PAGE * PAGE;
    }
    if (bytes <= 0)
        return true;
    const stk_cache_name name = stk_cache_segment_name(object->key, offset / SEGMENT);
    const int file = open_with_room(cache, name.text, place_of(offset) + bytes);
    if (file < 0)
        return false;
    for (; count * PAGE < bytes; count++)
        entries[count] = entry_for(object, offset / PAGE + count, data + count * PAGE);
    const bool is_written = (stk_cache_write_file(file, data, bytes, place_of(offset)) &&
                             write_entries(file, offset / PAGE, entries, count)) ||
                            stk_cache_warn_errno(cache);
    close(file);
    return is_written;
}

void stk_cache_write(stk_cache *cache, const stk_cached_object *object, int64_t offset,
                     const void *data, int64_t bytes)
{
    const int64_t given_end = offset + bytes;
    const int64_t end = given_end >= object->size ? object->size : given_end - given_end % PAGE;

    for (int64_t at = stk_ceil_div(offset, PAGE) * PAGE; cache && at < end;) {
        const int64_t stop = segment_end(at, end);
        if (!write_segment(cache, object, at, (const char *)data + (at - offset), stop - at))
            return;
        at = stop;
    }
}
