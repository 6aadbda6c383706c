#include "input.h"

#include "errors.h"

#include <libavutil/common.h>
#include <libavutil/mem.h>

enum { LEAST_READ = 1 << 16, MOST_READ_AHEAD = 1 << 22 };

void free_input(const input *in)
{
    av_free(in->buffer);
}

static int64_t bytes_to_read(const input *in, int64_t offset, int64_t bytes)
{
    const bool goes_on = llabs(offset - in->start) <= 2 * in->size;
    const int64_t guess = goes_on ? FFMAX(2 * in->size, LEAST_READ) : LEAST_READ;
    const int64_t ahead =
        FFMIN(in->wanted_end > offset ? in->wanted_end - offset : guess, MOST_READ_AHEAD);

    return FFMIN(FFMAX(bytes, ahead), in->file->size - offset);
}

static stk_status fill(input *in, int64_t offset, int64_t bytes)
{
    in->size = 0;
    if (bytes > in->capacity) {
        av_free(in->buffer);
        in->buffer = av_malloc((size_t)bytes);
        in->capacity = in->buffer ? bytes : 0;
    }
    if (!in->buffer)
        return fail_out_of_memory();
    STK_TRY(stk_file_read(in->file, offset, in->buffer, bytes));
    in->start = offset;
    in->size = bytes;
    in->bytes_read += bytes;
    return STK_OK;
}

stk_status peek_input(input *in, int64_t offset, int64_t bytes, const uint8_t **data)
{
    if (offset < in->start || offset + bytes > in->start + in->size)
        STK_TRY(fill(in, offset, bytes_to_read(in, offset, bytes)));
    *data = in->buffer + (offset - in->start);
    return STK_OK;
}
