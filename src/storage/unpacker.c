#include "storage/unpacker.h"

#include "base/alloc.h"
#include "base/arith.h"

#include <limits.h>
#include <string.h>
#include <zlib.h>
#ifdef STK_HAS_ZSTD
#include <zstd.h>
#include <zstd_errors.h>
#endif

enum { INPUT_BYTES = 256 << 10 };

typedef struct {
    uint8_t *at, *end;
} range;

typedef struct {
    const char *name;
    stk_status (*start)(stk_unpacker *u);
    /* Moves `u->input` and `output` on as far as it can, and stops at a member's end. */
    stk_status (*step)(stk_unpacker *u, range *output);
} format;

struct stk_unpacker {
    stk_file file;
    int64_t offset; /* of what follows `input` in the file */
    range input;    /* what is left in `buffer` */
    uint8_t *buffer;
    const format *format;
    bool is_in_member;
    z_stream zlib;
    struct ZSTD_DCtx_s *zstd;
};

static size_t length_of(range r)
{
    return (size_t)(r.end - r.at);
}

static stk_status fail_damaged(const stk_unpacker *u, const char *cause)
{
    return stk_fail(STK_ERROR_DATA, "\"%s\" has damaged %s data: %s", u->file.path, u->format->name,
                    cause);
}

static stk_status fail_memory(const stk_unpacker *u)
{
    return stk_fail(STK_ERROR_MEMORY, "out of memory for unpacking \"%s\"", u->file.path);
}

static stk_status start_zlib(stk_unpacker *u)
{
    enum { EITHER_HEADER = 32 };

    return inflateInit2(&u->zlib, MAX_WBITS + EITHER_HEADER) == Z_OK ? STK_OK : fail_memory(u);
}

static stk_status step_zlib(stk_unpacker *u, range *output)
{
    z_stream *z = &u->zlib;

    z->next_in = u->input.at;
    z->avail_in = (uInt)length_of(u->input);
    z->next_out = output->at;
    z->avail_out = (uInt)STK_MIN(length_of(*output), UINT_MAX);
    const int result = inflate(z, Z_NO_FLUSH);
    u->input.at = z->next_in;
    output->at = z->next_out;
    u->is_in_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        inflateReset(z);
    else if (result == Z_MEM_ERROR)
        return fail_memory(u);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        return fail_damaged(u, z->msg ? z->msg : "it needs a dictionary");
    return STK_OK;
}

#ifdef STK_HAS_ZSTD
static stk_status start_zstd(stk_unpacker *u)
{
    if (!(u->zstd = ZSTD_createDCtx()))
        return fail_memory(u);
    /* By default it refuses the windows of `zstd --long=28` and above. */
    ZSTD_DCtx_setParameter(u->zstd, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return STK_OK;
}

static stk_status step_zstd(stk_unpacker *u, range *output)
{
    ZSTD_inBuffer in = {u->input.at, length_of(u->input), 0};
    /* A call that fails does not say what it wrote, so each gets no more than a block's worth. */
    ZSTD_outBuffer out = {output->at, STK_MIN(length_of(*output), ZSTD_DStreamOutSize()), 0};
    const size_t result = ZSTD_decompressStream(u->zstd, &out, &in);

    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return fail_memory(u);
    if (ZSTD_isError(result))
        return fail_damaged(u, ZSTD_getErrorName(result));
    u->input.at += in.pos;
    output->at += out.pos;
    u->is_in_member = result != 0;
    return STK_OK;
}

static const format zstd = {"zstd", start_zstd, step_zstd};
#else
static stk_status refuse_zstd(stk_unpacker *u)
{
    return stk_fail(STK_ERROR_ARGUMENT,
                    "\"%s\" is compressed with zstd, which this build cannot unpack: build Stoker "
                    "where libzstd is installed",
                    u->file.path);
}

static const format zstd = {"zstd", refuse_zstd, NULL};
#endif

static const format *find_format(const uint8_t *start, size_t bytes)
{
    static const format gzip = {"gzip", start_zlib, step_zlib},
                        zlib = {"zlib", start_zlib, step_zlib};

    if (bytes < 4)
        return NULL;
    const bool is_skippable_frame = start[0] >> 4 == 5 && !memcmp(start + 1, "\x2A\x4D\x18", 3);
    if (is_skippable_frame || !memcmp(start, "\x28\xB5\x2F\xFD", 4))
        return &zstd;
    if (!memcmp(start, "\x1F\x8B\x08", 3))
        return &gzip;
    /* Deflate with a window of up to 32 KiB, no dictionary, and the header's check. */
    if ((start[0] & 0x8F) == Z_DEFLATED && !(start[1] & 0x20) &&
        (start[0] << 8 | start[1]) % 31 == 0)
        return &zlib;
    return NULL;
}

bool stk_can_unpack(const void *start, size_t bytes)
{
    return find_format(start, bytes) != NULL;
}

/* Leaves the input empty only at the file's end. */
static stk_status refill(stk_unpacker *u)
{
    const int64_t bytes = STK_MIN(u->file.size - u->offset, INPUT_BYTES);

    if (length_of(u->input) > 0)
        return STK_OK;
    STK_TRY(stk_file_read(&u->file, u->offset, u->buffer, bytes));
    u->offset += bytes;
    u->input = (range){u->buffer, u->buffer + bytes};
    return STK_OK;
}

static stk_status start(stk_unpacker *u)
{
    if (!(u->buffer = stk_aligned_alloc((size_t)STK_MIN(u->file.size, INPUT_BYTES))))
        return STK_ERROR_MEMORY;
    STK_TRY(refill(u));
    if (!(u->format = find_format(u->input.at, length_of(u->input))))
        return stk_fail(STK_ERROR_DATA, "\"%s\" is not compressed with gzip, zlib or zstd",
                        u->file.path);
    return u->format->start(u);
}

stk_status stk_unpacker_open(const stk_storage *storage, const char *path, stk_unpacker **unpacker)
{
    stk_unpacker *u;

    *unpacker = NULL;
    STK_TRY(STK_NEW(u, 1));
    stk_status status = stk_file_open(&u->file, storage, path);
    if (status != STK_OK)
        stk_free(u);
    else if ((status = start(u)) != STK_OK)
        stk_unpacker_close(u);
    else
        *unpacker = u;
    return status;
}

void stk_unpacker_close(stk_unpacker *u)
{
    if (!u)
        return;
    inflateEnd(&u->zlib); /* accepts a stream of zeros */
#ifdef STK_HAS_ZSTD
    ZSTD_freeDCtx(u->zstd);
#endif
    stk_file_close(&u->file);
    stk_free(u->buffer);
    stk_free(u);
}

/* tar fills its last block with zeros. If data follows them, they are a hole and not padding. */
static stk_status skip_padding(stk_unpacker *u)
{
    while (length_of(u->input) > 0) {
        for (; u->input.at < u->input.end; u->input.at++)
            if (*u->input.at)
                return fail_damaged(u, "there are zeros in the middle of it");
        STK_TRY(refill(u));
    }
    return STK_OK;
}

static stk_status fill(stk_unpacker *u, range *output)
{
    while (length_of(*output) > 0) {
        const size_t room = length_of(*output);

        STK_TRY(refill(u));
        const bool is_at_end = length_of(u->input) == 0;
        if (!u->is_in_member && (is_at_end || *u->input.at == 0))
            return skip_padding(u);
        STK_TRY(u->format->step(u, output));
        if (is_at_end && u->is_in_member && length_of(*output) == room)
            return stk_flag_error(stk_fail(STK_ERROR_DATA,
                                           "\"%s\" is cut short: its %s data has no end",
                                           u->file.path, u->format->name),
                                  STK_TRUNCATED);
    }
    return STK_OK;
}

stk_status stk_unpacker_read(stk_unpacker *unpacker, void *to, int64_t bytes, int64_t *got)
{
    range output = {to, (uint8_t *)to + bytes};
    const stk_status status = fill(unpacker, &output);

    *got = output.at - (uint8_t *)to;
    return status;
}
