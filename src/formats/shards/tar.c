#include "formats/shards/tar.h"

#include <inttypes.h>
#include <stoker/op.h>
#include <string.h>

/* Places and lengths in a header. */
enum { SIZE_AT = 124, SIZE_BYTES = 12, SUM_AT = 148, SUM_BYTES = 8, TYPE_AT = 156 };
enum { MAGIC_AT = 257, PREFIX_AT = 345, PREFIX_BYTES = 155 };

enum { MAX_EXTENSION_BYTES = 1 << 24 };
#define MAX_SIZE (INT64_C(1) << 60)

/* What the headers before a member's own say of it. */
typedef struct {
    int64_t size; /* or -1 */
    bool is_sparse;
    char name[PATH_MAX]; /* or empty */
} extension;

/* Takes digits from the front, and gives false if they are too many. */
static bool take_digits(const uint8_t **at, const uint8_t *end, int base, int64_t *number)
{
    for (*number = 0; *at < end && **at >= '0' && **at < '0' + base; ++*at) {
        if (*number > MAX_SIZE / base)
            return false;
        *number = *number * base + (**at - '0');
    }
    return true;
}

/* In octal, or in GNU's base 256. */
static bool parse_number(const uint8_t *at, int bytes, int64_t *number)
{
    const uint8_t *end = at + bytes;

    if (*at == 0x80) {
        for (*number = 0; ++at < end && *number < MAX_SIZE / 256;)
            *number = *number * 256 + *at;
        return at == end;
    }
    while (at < end && *at == ' ')
        at++;
    return take_digits(&at, end, 8, number) && (at == end || *at == ' ' || *at == '\0');
}

static bool has_right_sum(const uint8_t *block)
{
    int sum = SUM_BYTES * ' ', high_bytes = 0;
    int64_t stored = 0;

    for (int i = 0; i < STK_TAR_BLOCK; i++) {
        sum += block[i];
        high_bytes += block[i] >> 7;
    }
    for (int i = SUM_AT; i < SUM_AT + SUM_BYTES; i++)
        sum -= block[i];
    /* Some old writers added signed bytes. */
    return parse_number(block + SUM_AT, SUM_BYTES, &stored) &&
           (stored == sum || stored == sum - 256 * high_bytes);
}

static char *copy_field(char *to, const uint8_t *field, size_t bytes)
{
    const size_t length = strnlen((const char *)field, bytes);

    memcpy(to, field, length);
    to[length] = '\0';
    return to + length;
}

static stk_tar_kind kind_of(uint8_t type)
{
    if (type == '\0' || type == '0' || type == '7')
        return STK_TAR_FILE;
    if (type == '1' || type == '2')
        return STK_TAR_LINK;
    return type == 'S' ? STK_TAR_SPARSE : STK_TAR_OTHER;
}

bool stk_tar_parse_header(const uint8_t *block, stk_tar_member *member)
{
    char *name = member->name;

    if (!has_right_sum(block) || !parse_number(block + SIZE_AT, SIZE_BYTES, &member->size))
        return false;
    member->kind = kind_of(block[TYPE_AT]);
    if (block[TYPE_AT] >= '1' && block[TYPE_AT] <= '6')
        member->size = 0; /* Links, devices and folders have no data, whatever they say. */
    if (memcmp(block + MAGIC_AT, "ustar", sizeof "ustar") == 0 && block[PREFIX_AT]) {
        name = copy_field(name, block + PREFIX_AT, PREFIX_BYTES);
        *name++ = '/';
    }
    copy_field(name, block, STK_TAR_SHORT_NAME);
    return true;
}

static bool is_blank(const uint8_t *block)
{
    return block[0] == 0 && memcmp(block, block + 1, STK_TAR_BLOCK - 1) == 0;
}

bool stk_tar_starts(const uint8_t *start, int64_t bytes)
{
    stk_tar_member member;

    return bytes >= STK_TAR_BLOCK && (is_blank(start) || stk_tar_parse_header(start, &member));
}

stk_status stk_tar_check_start(stk_scan *scan)
{
    const uint8_t *block = NULL;

    STK_TRY(stk_scan_reach(scan, STK_TAR_BLOCK));
    if (scan->size >= STK_TAR_BLOCK) {
        STK_TRY(stk_scan_peek(scan, 0, STK_TAR_BLOCK, &block));
        if (stk_tar_starts(block, STK_TAR_BLOCK))
            return STK_OK;
    }
    STK_TRY(stk_scan_refuse_compressed(scan));
    return stk_fail(STK_ERROR_DATA, "\"%s\" is not a tar archive%s: it has no header at offset 0",
                    scan->members->path, block ? "" : ", or is cut short");
}

static bool set_name(extension *found, const uint8_t *name, size_t bytes)
{
    if (strnlen((const char *)name, bytes) >= sizeof found->name)
        return false;
    copy_field(found->name, name, bytes);
    return true;
}

/* Moves past `word`, if the text starts with it. */
static bool take_word(const uint8_t **at, const uint8_t *end, const char *word)
{
    const size_t length = strlen(word);

    if ((size_t)(end - *at) < length || memcmp(*at, word, length) != 0)
        return false;
    *at += length;
    return true;
}

static bool parse_pax_record(const uint8_t *at, const uint8_t *end, extension *found)
{
    if (take_word(&at, end, "GNU.sparse.")) {
        found->is_sparse = true;
        return !take_word(&at, end, "name=") || set_name(found, at, (size_t)(end - at));
    }
    if (take_word(&at, end, "path="))
        return set_name(found, at, (size_t)(end - at));
    if (take_word(&at, end, "size="))
        return take_digits(&at, end, 10, &found->size) && at == end;
    return true;
}

/* Each record is "LENGTH KEY=VALUE\n", and its length counts all of that. */
static bool parse_pax(const uint8_t *record, const uint8_t *end, extension *found)
{
    for (int64_t length = 0; record < end && *record; record += length) {
        const uint8_t *at = record;
        if (!take_digits(&at, end, 10, &length) || !take_word(&at, end, " ") ||
            length <= at - record || length > end - record || record[length - 1] != '\n' ||
            !parse_pax_record(at, record + length - 1, found))
            return false;
    }
    return true;
}

static stk_status fail_at_header(const stk_scan *scan, int64_t offset)
{
    return stk_fail(STK_ERROR_DATA, "\"%s\" has a damaged header at offset %" PRId64,
                    scan->members->path, offset);
}

static stk_status read_extension(stk_scan *scan, const stk_tar_member *header, bool is_pax,
                                 extension *found)
{
    const uint8_t *data = NULL;

    if (header->size <= MAX_EXTENSION_BYTES) {
        STK_TRY(stk_scan_peek(scan, header->offset, header->size, &data));
        if (is_pax ? parse_pax(data, data + header->size, found)
                   : set_name(found, data, (size_t)header->size))
            return STK_OK;
    }
    return fail_at_header(scan, header->offset - STK_TAR_BLOCK);
}

/* The first block from `*position` on that is not blank, or NULL if blank ones end the file. */
static stk_status find_header(stk_scan *scan, int64_t *position, const uint8_t **block)
{
    STK_TRY(stk_scan_require(scan, *position, STK_TAR_BLOCK, "the next header or the end marker"));
    do {
        STK_TRY(stk_scan_peek(scan, *position, STK_TAR_BLOCK, block));
        if (!is_blank(*block))
            return STK_OK;
        *position += STK_TAR_BLOCK;
        STK_TRY(stk_scan_reach(scan, *position + STK_TAR_BLOCK));
    } while (scan->size - *position >= STK_TAR_BLOCK);
    *block = NULL;
    return STK_OK;
}

static void apply_extension(const extension *found, stk_tar_member *member)
{
    member->is_extended = found->name[0] || found->size >= 0;
    if (found->name[0])
        memcpy(member->name, found->name, strlen(found->name) + 1);
    if (found->size >= 0 && member->kind == STK_TAR_FILE)
        member->size = found->size;
    if (found->is_sparse)
        member->kind = STK_TAR_SPARSE;
}

/* GNU's old sparse files have a map, which can go on in further blocks before the data. */
static stk_status skip_sparse_map(stk_scan *scan, const uint8_t *header, stk_tar_member *member)
{
    enum { HEADER_GOES_ON_AT = 482, BLOCK_GOES_ON_AT = 504 };
    const uint8_t *block = NULL;

    for (bool goes_on = header[HEADER_GOES_ON_AT]; goes_on; goes_on = block[BLOCK_GOES_ON_AT]) {
        STK_TRY(stk_scan_peek(scan, member->offset, STK_TAR_BLOCK, &block));
        member->offset += STK_TAR_BLOCK;
    }
    return STK_OK;
}

stk_status stk_tar_next(stk_scan *scan, int64_t *position, stk_tar_member *member)
{
    extension found;
    const uint8_t *block = NULL;

    found.size = -1;
    found.is_sparse = false;
    found.name[0] = '\0';
    for (;; *position = stk_tar_end_of(member)) {
        member->kind = STK_TAR_END;
        STK_TRY(find_header(scan, position, &block));
        if (!block)
            return STK_OK;
        if (!stk_tar_parse_header(block, member))
            return fail_at_header(scan, *position);
        member->offset = *position + STK_TAR_BLOCK;
        const uint8_t type = block[TYPE_AT];
        if (type == 'x' || type == 'X' || type == 'L')
            STK_TRY(read_extension(scan, member, type != 'L', &found));
        else if (type != 'K' && type != 'g') /* a link's long target; global attributes */
            break;
    }
    if (member->kind == STK_TAR_SPARSE)
        STK_TRY(skip_sparse_map(scan, block, member));
    apply_extension(&found, member);
    *position = stk_tar_end_of(member);
    return stk_scan_require(scan, member->offset, member->size, member->name);
}
