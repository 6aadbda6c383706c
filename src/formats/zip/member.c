#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "base/little_endian.h"
#include "formats/zip/archive.h"

#include <limits.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum { STORED = 0, DEFLATED = 8, HEADER_BYTES = 30, GREATEST_RATIO = 1032 /* of deflate */ };

static stk_status name_member(const stk_zip_archive *archive, const stk_zip_member *member,
                              stk_status status)
{
    return stk_error_prefix(status, "\"%s\" in \"%s\" ", archive->names + member->name,
                            archive->path);
}

static stk_status fail_damaged(const char *cause)
{
    return stk_fail(STK_ERROR_DATA, "is damaged: %s", cause);
}

static stk_status refuse_method(uint16_t method)
{
    static const char *const names[] = {
        [9] = "Deflate64", [12] = "bzip2", [14] = "LZMA", [93] = "zstd", [95] = "xz", [98] = "PPMd",
    };

    return stk_fail(STK_ERROR_DATA,
                    "is compressed with method %d (%s); only stored and deflated members are read",
                    method, method < STK_COUNT(names) && names[method] ? names[method] : "unknown");
}

static stk_status check(const stk_zip_member *member)
{
    if (member->is_link)
        return stk_fail(STK_ERROR_DATA, "is a link, and links in an archive are not followed");
    if (member->is_encrypted)
        return stk_fail(STK_ERROR_DATA, "is encrypted; pack the archive without a password");
    if (member->method != STORED && member->method != DEFLATED)
        return refuse_method(member->method);
    if (member->packed_size > member->end - member->begin - HEADER_BYTES)
        return fail_damaged("it overlaps what follows it");
    if (member->method == STORED ? member->size != member->packed_size
                                 : member->size / GREATEST_RATIO > member->packed_size)
        return fail_damaged("its two sizes do not agree");
    return stk_error_prefix(
        stk_check_limit(STK_LIMIT_SAMPLE_BYTES, STK_MAX(member->size, member->packed_size)),
        "is too large: ");
}

stk_status stk_zip_check_member(const stk_zip_archive *archive, const stk_zip_member *member)
{
    return name_member(archive, member, check(member));
}

static stk_status inflate_data(const stk_zip_member *member, const uint8_t *data, uint8_t *to)
{
    const uLong packed_size = (uLong)member->packed_size, size = (uLong)member->size;
    z_stream z = {.next_in = data, .next_out = to};
    int result = inflateInit2(&z, -MAX_WBITS);

    while (result == Z_OK) {
        z.avail_in = (uInt)STK_MIN(packed_size - z.total_in, UINT_MAX);
        z.avail_out = (uInt)STK_MIN(size - z.total_out, UINT_MAX);
        result = inflate(&z, Z_NO_FLUSH);
    }
    const bool is_whole = result == Z_STREAM_END && z.total_out == size;
    const char *cause = z.msg ? z.msg : "it does not unpack to the size that it should have";
    inflateEnd(&z);
    if (result == Z_MEM_ERROR)
        return stk_fail(STK_ERROR_MEMORY, "cannot be unpacked: out of memory");
    return is_whole ? STK_OK : fail_damaged(cause);
}

/* The header's sizes and checksum may be missing, so those of the directory count. */
static stk_status unpack(const stk_zip_member *member, const uint8_t *stored, void *to)
{
    const uint64_t name_length = stk_little_endian(stored + 26, 2);
    const int64_t start = (int64_t)(HEADER_BYTES + name_length + stk_little_endian(stored + 28, 2));

    if (memcmp(stored, "PK\3\4", 4) != 0 ||
        start + member->packed_size > member->end - member->begin ||
        crc32_z(0, stored + HEADER_BYTES, name_length) != member->name_crc)
        return fail_damaged("its header does not agree with the archive's directory");
    if (member->method == STORED)
        memcpy(to, stored + start, (size_t)member->size);
    else
        STK_TRY(inflate_data(member, stored + start, to));
    if (crc32_z(0, to, (size_t)member->size) != member->crc)
        return fail_damaged("its checksum is wrong");
    return STK_OK;
}

stk_status stk_zip_unpack(const stk_zip_archive *archive, const stk_zip_member *member,
                          const uint8_t *stored, void *to)
{
    return name_member(archive, member, unpack(member, stored, to));
}
