#include "formats/shards/scan.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/compression.h"
#include "storage/local.h"

#include <inttypes.h>

enum {
    LONGEST_HEADER = 512,
    LEAST_WINDOW = 1 << 12,
    GREATEST_WINDOW = 1 << 18,
    GREATEST_COPY = 1 << 15
};

static stk_status report(const stk_scan *scan, int64_t offset)
{
    stk_task_control *control = scan->control;

    if (!control)
        return STK_OK;
    control->permille = (int)(1000 * (double)offset / ((double)scan->size + 1));
    return control->is_cancelled ? stk_fail(STK_ERROR_STATE, "the scan was cancelled") : STK_OK;
}

/* The next scan may begin at this one's last sample. */
static void release_before(stk_scan *scan, int64_t offset)
{
    const bool is_near_limit = (int64_t)scan->members->count + 1 >= scan->limit;

    if (!scan->releases || is_near_limit || offset <= scan->released)
        return;
    stk_extents_release(scan->extents, scan->container, scan->released, offset);
    scan->released = offset;
}

/* Nothing before `keep` will be looked at again. */
static stk_status load_up_to(stk_scan *scan, int64_t keep, int64_t end)
{
    while (scan->extents && scan->loaded < STK_MIN(end, scan->size)) {
        const int64_t bytes = STK_MIN(end - scan->loaded, scan->read_size);
        const int64_t ahead = (scan->loaded + scan->read_size) / LONGEST_HEADER * LONGEST_HEADER;
        int64_t got = 0;
        STK_TRY(report(scan, scan->loaded));
        release_before(scan, STK_MIN(keep, scan->loaded));
        STK_TRY(stk_extents_read(scan->extents, scan->container, scan->loaded, NULL, bytes,
                                 STK_MIN(ahead, scan->read_end), &got));
        scan->loaded += got;
        if (got < bytes)
            scan->size = scan->loaded;
    }
    return STK_OK;
}

stk_status stk_scan_reach(stk_scan *scan, int64_t offset)
{
    return load_up_to(scan, offset - LONGEST_HEADER, offset);
}

stk_status stk_scan_require(stk_scan *scan, int64_t offset, int64_t bytes, const char *what)
{
    if (offset < STK_FAR && bytes < STK_FAR)
        STK_TRY(load_up_to(scan, offset + STK_MAX(bytes - LONGEST_HEADER, 0), offset + bytes));
    if (offset <= scan->size && bytes <= scan->size - offset)
        return STK_OK;
    return stk_flag_error(stk_fail(STK_ERROR_DATA,
                                   "\"%s\" is cut short: it ends at offset %" PRId64
                                   ", but %s needs %" PRId64 " bytes from offset %" PRId64,
                                   scan->members->path, scan->size, what, bytes, offset),
                          STK_TRUNCATED);
}

static stk_status read_window(stk_scan *scan, int64_t offset, int64_t bytes)
{
    int64_t got = 0;

    if (!scan->extents)
        return stk_file_read(&scan->file, offset, scan->window, bytes);
    STK_TRY(stk_extents_read(scan->extents, scan->container, offset, scan->window, bytes, 0, &got));
    return got < bytes ? stk_fail_short_read(scan->members->path, offset + got, offset + bytes)
                       : STK_OK;
}

static stk_status move_window(stk_scan *scan, int64_t offset, int64_t bytes)
{
    const bool is_near = offset - scan->window_start < scan->window_size + LEAST_WINDOW;
    const int64_t greatest = scan->extents ? GREATEST_COPY : GREATEST_WINDOW;
    const int64_t usual =
        is_near ? STK_CLAMP(2 * scan->window_size, LEAST_WINDOW, greatest) : LEAST_WINDOW;
    const int64_t at_hand = STK_MIN(scan->extents ? scan->loaded : scan->size, scan->end);
    const int64_t size = STK_MAX(bytes, STK_MIN(usual, at_hand - offset));

    STK_TRY(report(scan, offset));
    scan->window_size = 0;
    STK_TRY(STK_RESERVE(scan->window, scan->window_capacity, size + 1));
    STK_TRY(read_window(scan, offset, size));
    scan->window_start = offset;
    scan->window_size = size;
    return STK_OK;
}

stk_status stk_scan_peek(stk_scan *scan, int64_t offset, int64_t bytes, const uint8_t **at)
{
    STK_TRY(load_up_to(scan, offset, offset + bytes));
    STK_TRY(stk_scan_require(scan, offset, bytes, "a header"));
    if (!scan->window || offset < scan->window_start ||
        offset + bytes > scan->window_start + scan->window_size)
        STK_TRY(move_window(scan, offset, bytes));
    *at = scan->window + (offset - scan->window_start);
    return STK_OK;
}

stk_status stk_scan_refuse_compressed(stk_scan *scan)
{
    const int64_t size = STK_MIN(scan->size, STK_COMPRESSION_PREFIX);
    const uint8_t *start = NULL;

    STK_TRY(stk_scan_peek(scan, 0, size, &start));
    const stk_compression *kind = stk_find_compression(start, (size_t)size);
    if (!kind)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "\"%s\" is compressed with %s; unpack it once (%s OLD > NEW). Shards may be "
                    "compressed with gzip or zstd, but images take hardly more room without",
                    scan->members->path, kind->name, kind->command);
}
