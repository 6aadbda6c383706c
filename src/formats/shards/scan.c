#include "formats/shards/scan.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_WINDOW = 1 << 12, GREATEST_WINDOW = 1 << 18, MAX_DIGITS = 18 };

#define BLANKS " \t"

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
    static const struct {
        const char *magic, *name, *command;
    } kinds[] = {
        {"\x1F\x8B\x08", "gzip", "gzip -dc"},   {"BZh", "bzip2", "bzip2 -dc"},
        {"\xFD\x37zXZ", "xz", "xz -dc"},        {"\x28\xB5\x2F\xFD", "zstd", "zstd -dc"},
        {"\x04\x22\x4D\x18", "LZ4", "lz4 -dc"}, {"PK\x03\x04", "zip", "unzip -p"},
        {"\x78\x01", "zlib", "pigz -dzc"},      {"\x78\x5E", "zlib", "pigz -dzc"},
        {"\x78\x9C", "zlib", "pigz -dzc"},      {"\x78\xDA", "zlib", "pigz -dzc"},
    };
    const int64_t size = STK_MIN(scan->file.size, 8);
    const uint8_t *start = NULL;

    STK_TRY(stk_scan_peek(scan, 0, size, &start));
    for (size_t i = 0; i < STK_COUNT(kinds); i++) {
        const size_t length = strlen(kinds[i].magic);
        if (length <= (size_t)size && memcmp(start, kinds[i].magic, length) == 0)
            return stk_fail(STK_ERROR_DATA,
                            "\"%s\" is compressed with %s, so no sample can be read without "
                            "unpacking all before it, which rules out shuffling and sharding; "
                            "unpack it once (%s OLD > NEW). Images take hardly more room that way",
                            scan->file.path, kinds[i].name, kinds[i].command);
    }
    return STK_OK;
}

bool stk_index_next_line(stk_index_text *text)
{
    for (char *line; (line = stk_next_line(&text->rest));) {
        text->line++;
        text->at = line + strspn(line, BLANKS);
        if (*text->at)
            return true;
    }
    return false;
}

size_t stk_index_skip_word(stk_index_text *text)
{
    const size_t length = strcspn(text->at, BLANKS);

    text->at += length + strspn(text->at + length, BLANKS);
    return length;
}

bool stk_index_take_number(stk_index_text *text, int64_t *number)
{
    const size_t digits = strspn(text->at, "0123456789");

    if (digits == 0 || digits > MAX_DIGITS || digits != strcspn(text->at, BLANKS))
        return false;
    *number = strtoll(text->at, NULL, 10);
    stk_index_skip_word(text);
    return true;
}

stk_status stk_blame_index(stk_status status, const stk_shard *shard, int64_t line)
{
    if (status != STK_ERROR_DATA || !shard->index_path)
        return status;
    if (line > 0)
        stk_error_prefix(status, "the index \"%s\", line %" PRId64 ": ", shard->index_path, line);
    return stk_error_suffix(status,
                            "; if \"%s\" is stale or another file's, leave it out: no index is "
                            "needed",
                            shard->index_path);
}
