#include "formats/shards/tfrecord.h"

#include "base/hash.h"
#include "base/little_endian.h"
#include "formats/shards/index_text.h"
#include "kernels/checksum/crc32c.h"

#include <inttypes.h>
#include <stoker/op.h>

enum { LENGTH_BYTES = 8, SUM_BYTES = 4, HEADER_BYTES = 12, FRAME_BYTES = 16 };

/* The sum follows the data, and is masked so that data that holds sums of its own sums well. */
static bool has_right_sum(const uint8_t *data, size_t bytes)
{
    const uint32_t sum = stk_crc32c(data, bytes);

    return (sum >> 15 | sum << 17) + UINT32_C(0xA282EAD8) ==
           stk_little_endian(data + bytes, SUM_BYTES);
}

/* Gives the size of the whole record. */
static stk_status parse_header(const char *path, int64_t offset, const uint8_t *header,
                               int64_t *size)
{
    const uint64_t length = stk_little_endian(header, LENGTH_BYTES);

    if (!has_right_sum(header, LENGTH_BYTES) || length > INT64_MAX - FRAME_BYTES)
        return stk_fail(STK_ERROR_DATA,
                        "\"%s\" has no record at offset %" PRId64
                        ", or a damaged one: the checksum of its length is wrong",
                        path, offset);
    *size = (int64_t)length + FRAME_BYTES;
    return STK_OK;
}

bool stk_tfrecord_starts(const uint8_t *start, int64_t bytes)
{
    return bytes >= HEADER_BYTES && has_right_sum(start, LENGTH_BYTES);
}

static stk_status check_start(stk_scan *scan)
{
    const uint8_t *header = NULL;

    STK_TRY(stk_scan_reach(scan, HEADER_BYTES));
    if (scan->size >= HEADER_BYTES) {
        STK_TRY(stk_scan_peek(scan, 0, HEADER_BYTES, &header));
        if (stk_tfrecord_starts(header, HEADER_BYTES))
            return STK_OK;
    }
    STK_TRY(stk_scan_refuse_compressed(scan));
    if (!header)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "\"%s\" is not a TFRecord file, or is damaged: the checksum of the length at "
                    "offset 0 is wrong",
                    scan->members->path);
}

static stk_status add_record(stk_scan *scan, int64_t offset, int64_t size)
{
    STK_TRY(stk_scan_require(scan, offset, size, "a record"));
    scan->members->hash = stk_hash_number(scan->members->hash, size);
    return stk_members_add(scan->members, offset + size);
}

static stk_status read_headers(stk_scan *scan)
{
    const stk_members *members = scan->members;

    while (stk_members_end(members) < scan->end && (int64_t)members->count < scan->limit) {
        const int64_t offset = stk_members_end(members);
        const uint8_t *header = NULL;
        int64_t size = 0;
        STK_TRY(stk_scan_reach(scan, offset + 1));
        if (offset == scan->size)
            break;
        STK_TRY(stk_scan_peek(scan, offset, HEADER_BYTES, &header));
        STK_TRY(parse_header(members->path, offset, header, &size));
        STK_TRY(add_record(scan, offset, size));
    }
    return STK_OK;
}

/* Each line is "OFFSET SIZE". The records must cover the file; whether they are its records shows
 * when they are read. */
static stk_status read_index(stk_scan *scan, stk_index_text *text)
{
    int64_t end = 0;

    for (int64_t offset = 0, size = 0; stk_index_next_line(text); end += size) {
        const char *line = text->at;
        if (!stk_index_take_number(text, &offset) || !stk_index_take_number(text, &size) ||
            *text->at || size < FRAME_BYTES)
            return stk_fail(STK_ERROR_DATA,
                            "expected a record's offset and size, but got \"%.200s\"", line);
        if (offset != end)
            return stk_fail(STK_ERROR_DATA,
                            "it lists a record at offset %" PRId64
                            ", but the next one of \"%s\" is due at %" PRId64,
                            offset, scan->members->path, end);
        STK_TRY(add_record(scan, offset, size));
    }
    STK_TRY(stk_scan_reach(scan, end + 1));
    if (end == scan->size)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "it ends, but \"%s\" goes on at offset %" PRId64,
                    scan->members->path, end);
}

stk_status stk_tfrecord_scan(stk_scan *scan)
{
    stk_index_text text = {.rest = scan->index};

    /* Records have no names, and may all be of one size, so the file's name counts. */
    scan->members->hash = stk_hash_shard_name(STK_EMPTY_HASH, scan->members->path);
    if (stk_members_end(scan->members) == 0)
        STK_TRY(check_start(scan));
    if (!scan->index)
        return read_headers(scan);
    const stk_status status = read_index(scan, &text);
    return stk_error_in_index(status, scan->members, text.line > 0 ? text.line : 1);
}

static stk_status check_header(const stk_members *members, size_t record, const uint8_t *header)
{
    const int64_t offset = members->starts[record], expected = stk_tfrecord_size(members, record);
    int64_t size = 0;

    STK_TRY(parse_header(members->path, offset, header, &size));
    if (size == expected)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "the record at offset %" PRId64 " of \"%s\" has %" PRId64
                    " bytes instead of %" PRId64,
                    offset, members->path, size, expected);
}

stk_status stk_tfrecord_unwrap(const stk_members *members, size_t record, const uint8_t *bytes,
                               stk_span *data)
{
    const size_t length = (size_t)stk_tfrecord_size(members, record) - FRAME_BYTES;

    STK_TRY(stk_error_in_index(check_header(members, record, bytes), members, 0));
    *data = (stk_span){bytes + HEADER_BYTES, bytes + HEADER_BYTES + length};
    if (has_right_sum(data->at, length))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "the record at offset %" PRId64 " of \"%s\" is damaged: its checksum is wrong",
                    members->starts[record], members->path);
}
