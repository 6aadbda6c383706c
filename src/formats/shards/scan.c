#include "formats/shards/scan.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/compression.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { LEAST_WINDOW = 1 << 12, GREATEST_WINDOW = 1 << 18 };

stk_status stk_shard_add(stk_shard *shard, int64_t mark)
{
    STK_TRY(STK_RESERVE(shard->marks, shard->mark_capacity, shard->count + 1));
    shard->marks[shard->count++] = mark;
    return STK_OK;
}

stk_status stk_shard_warn(stk_shard *shard, const char *format, ...)
{
    char text[STK_MESSAGE_SIZE / 4];
    va_list args;

    if (shard->warning)
        return STK_OK;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    shard->warning = stk_strdup(text);
    return shard->warning ? STK_OK : STK_ERROR_MEMORY;
}

void stk_shard_free(stk_shard *shard)
{
    stk_free(shard->marks);
    stk_free(shard->notes);
    stk_free(shard->warning);
}

stk_status stk_scan_require(const stk_scan *scan, int64_t offset, int64_t bytes, const char *what)
{
    if (offset <= scan->file.size && bytes <= scan->file.size - offset)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "\"%s\" is cut short: it ends at offset %" PRId64 ", but %s needs %" PRId64
                    " bytes from offset %" PRId64,
                    scan->file.path, scan->file.size, what, bytes, offset);
}

static stk_status move_window(stk_scan *scan, int64_t offset, int64_t bytes)
{
    const bool is_near = offset - scan->window_start < scan->window_size + LEAST_WINDOW;
    const int64_t usual =
        is_near ? STK_CLAMP(2 * scan->window_size, LEAST_WINDOW, GREATEST_WINDOW) : LEAST_WINDOW;
    const int64_t size = STK_MAX(bytes, STK_MIN(usual, scan->file.size - offset));

    if (atomic_load(&scan->cancelled))
        return stk_fail(STK_ERROR_STATE, "the scan was cancelled");
    atomic_store(&scan->permille, (int)(1000 * (double)offset / ((double)scan->file.size + 1)));
    scan->window_size = 0;
    STK_TRY(STK_RESERVE(scan->window, scan->window_capacity, size + 1));
    STK_TRY(stk_file_read(&scan->file, offset, scan->window, size));
    scan->window_start = offset;
    scan->window_size = size;
    return STK_OK;
}

stk_status stk_scan_peek(stk_scan *scan, int64_t offset, int64_t bytes, const uint8_t **at)
{
    STK_TRY(stk_scan_require(scan, offset, bytes, "a header"));
    if (!scan->window || offset < scan->window_start ||
        offset + bytes > scan->window_start + scan->window_size)
        STK_TRY(move_window(scan, offset, bytes));
    *at = scan->window + (offset - scan->window_start);
    return STK_OK;
}

stk_status stk_scan_refuse_compressed(stk_scan *scan)
{
    const int64_t size = STK_MIN(scan->file.size, STK_COMPRESSION_PREFIX);
    const uint8_t *start = NULL;

    STK_TRY(stk_scan_peek(scan, 0, size, &start));
    const stk_compression *kind = stk_find_compression(start, (size_t)size);
    if (!kind)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "\"%s\" is compressed with %s, so no sample can be read without unpacking all "
                    "before it, which rules out shuffling and sharding; unpack it once (%s OLD > "
                    "NEW). Images take hardly more room that way",
                    scan->file.path, kind->name, kind->command);
}
