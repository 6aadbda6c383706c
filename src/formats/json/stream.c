#include "formats/json/stream.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/text.h"

#include <inttypes.h>
#include <string.h>

static stk_status find_encoding(stk_json_stream *stream)
{
    uint8_t head[3] = {0};
    const int64_t bytes = STK_MIN(stream->size, (int64_t)sizeof head);

    STK_TRY(stk_check_text_start(&stream->file));
    STK_TRY(stk_file_read(&stream->file, 0, head, bytes));
    if (stk_is_utf16(head, (size_t)bytes)) {
        STK_TRY(stk_read_text(stream->file.storage, stream->file.path, &stream->converted));
        stream->size = (int64_t)strlen(stream->converted);
    } else if (memcmp(head, STK_UTF8_MARK, sizeof head) == 0) {
        stream->start = sizeof head;
    }
    if (stream->size == stream->start && !stream->is_series)
        return stk_fail(STK_ERROR_DATA, "\"%s\" is empty", stream->file.path);
    return STK_OK;
}

static stk_status open_file(stk_json_stream *stream, const stk_storage *storage, const char *path)
{
    STK_TRY(stk_file_open(&stream->file, storage, path));
    stream->size = stream->file.size;
    const stk_status status = find_encoding(stream);
    if (status != STK_OK)
        stk_json_stream_close(stream);
    return status;
}

stk_status stk_json_stream_open(stk_json_stream *stream, const stk_storage *storage,
                                const char *path)
{
    *stream = (stk_json_stream){0};
    return open_file(stream, storage, path);
}

stk_status stk_json_stream_open_series(stk_json_stream *stream, const stk_storage *storage,
                                       const char *path)
{
    *stream = (stk_json_stream){.is_series = true};
    return open_file(stream, storage, path);
}

void stk_json_stream_close(stk_json_stream *stream)
{
    stk_file_close(&stream->file);
    stk_free(stream->converted);
}

stk_status stk_json_stream_read(const stk_json_stream *stream, int64_t offset, char *to,
                                int64_t bytes)
{
    if (!stream->converted)
        return stk_file_read(&stream->file, offset, to, bytes);
    memcpy(to, stream->converted + offset, (size_t)bytes);
    return STK_OK;
}

/* Lines are counted only now, by reading again, so that a sound file does not pay for it. */
stk_status stk_json_stream_locate_error(const stk_json_stream *stream, int64_t offset,
                                        stk_status status)
{
    int64_t line = 1, line_start = stream->start;
    char part[1 << 14];

    if (status == STK_OK)
        return STK_OK;
    offset = STK_CLAMP(offset, stream->start, stream->size - 1);
    for (int64_t at = stream->start; at < offset; at += (int64_t)sizeof part) {
        const int64_t bytes = STK_MIN(offset - at, (int64_t)sizeof part);
        STK_TRY(stk_json_stream_read(stream, at, part, bytes));
        for (int64_t i = 0; i < bytes; i++)
            if (part[i] == '\n') {
                line++;
                line_start = at + i + 1;
            }
    }
    stk_error_prefix(status, "line %" PRId64 ", column %" PRId64 ": ", line,
                     offset - line_start + 1);
    return stream->file.path ? stk_error_prefix(status, "\"%s\", ", stream->file.path) : status;
}
