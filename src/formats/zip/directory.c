#include "base/alloc.h"
#include "base/arith.h"
#include "base/little_endian.h"
#include "formats/zip/archive.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    /* The fixed parts of the records. Each may be followed by up to three fields of this length. */
    END_BYTES = 22,
    LOCATOR_BYTES = 20,
    END64_BYTES = 56,
    ENTRY_BYTES = 46,
    LONGEST_FIELD = 0xFFFF,
    LONGEST_ENTRY = ENTRY_BYTES + 3 * LONGEST_FIELD,

    WINDOW_BYTES = 16 << 20,
};

typedef struct {
    const stk_file *file;
    stk_zip_archive *archive;
    uint8_t *window;
    int64_t window_begin, window_end; /* in the file */
    int64_t begin, end;               /* of the directory */
    int64_t shift; /* what was put before the archive, which its offsets do not count */
    uint64_t count;
} parser;

static stk_status fail_damaged(const parser *p, const char *cause)
{
    return stk_fail(STK_ERROR_DATA, "the zip archive \"%s\" is damaged: %s", p->file->path, cause);
}

static stk_status load_window(parser *p, int64_t begin, int64_t end)
{
    stk_free(p->window);
    if (!(p->window = stk_aligned_alloc((size_t)(end - begin))))
        return STK_ERROR_MEMORY;
    p->window_begin = begin;
    p->window_end = end;
    return stk_file_read(p->file, begin, p->window, end - begin);
}

/* The end record. */

/* A comment follows it, and may hold its signature too. So one that ends the file is preferred to
 * one that is followed by padding. Gives its place in the window, or -1. */
static int64_t find_end_record(const parser *p)
{
    const int64_t last = p->window_end - p->window_begin - END_BYTES;
    int64_t found = -1;

    for (int64_t at = last; at >= 0; at--) {
        if (memcmp(p->window + at, "PK\5\6", 4) != 0)
            continue;
        const int64_t spare = last - at - (int64_t)stk_little_endian(p->window + at + 20, 2);
        if (spare == 0)
            return at;
        if (spare > 0 && found < 0)
            found = at;
    }
    return found;
}

static stk_status explain_no_end(const parser *p)
{
    char start[4] = {0};

    STK_TRY(stk_file_read(p->file, 0, start, STK_MIN(p->file->size, (int64_t)sizeof start)));
    if (memcmp(start, "PK\3\4", 4) != 0)
        return stk_fail(STK_ERROR_DATA, "\"%s\" is not a zip archive", p->file->path);
    return stk_flag_error(stk_fail(STK_ERROR_DATA,
                                   "the zip archive \"%s\" is cut short: it has no directory",
                                   p->file->path),
                          STK_TRUNCATED);
}

static stk_status find_directory(parser *p)
{
    enum { ZIP64_BYTES = END64_BYTES + LOCATOR_BYTES };
    const int64_t size = p->file->size;

    STK_TRY(load_window(p, STK_MAX(size - ZIP64_BYTES - END_BYTES - LONGEST_FIELD, 0), size));
    const int64_t at = find_end_record(p);
    if (at < 0)
        return explain_no_end(p);
    const bool is_zip64 = at >= ZIP64_BYTES &&
                          memcmp(p->window + at - LOCATOR_BYTES, "PK\6\7", 4) == 0 &&
                          memcmp(p->window + at - ZIP64_BYTES, "PK\6\6", 4) == 0;
    const uint8_t *record = p->window + at - (is_zip64 ? ZIP64_BYTES : 0);
    const uint64_t disk = is_zip64 ? stk_little_endian(record + 16, 4)
                                   : stk_little_endian(record + 4, 2),
                   bytes = is_zip64 ? stk_little_endian(record + 40, 8)
                                    : stk_little_endian(record + 12, 4),
                   offset = is_zip64 ? stk_little_endian(record + 48, 8)
                                     : stk_little_endian(record + 16, 4);

    if (disk != 0)
        return stk_fail(STK_ERROR_DATA,
                        "\"%s\" is one part of a split zip archive; `zip -s 0` joins the parts",
                        p->file->path);
    p->count = is_zip64 ? stk_little_endian(record + 32, 8) : stk_little_endian(record + 10, 2);
    p->end = p->window_begin + (record - p->window);
    if (bytes > (uint64_t)p->end || offset > (uint64_t)p->end - bytes)
        return fail_damaged(p, "its directory is not where it should be");
    p->begin = p->end - (int64_t)bytes;
    p->shift = p->begin - (int64_t)offset;
    return STK_OK;
}

/* The entries. */

typedef struct {
    const uint8_t *at;
    size_t length;
} field;

/* The content of one of an entry's extra fields, which is empty if there is none. */
static field find_extra(field extras, uint64_t id)
{
    for (size_t at = 0, length = 0; at + 4 <= extras.length; at += 4 + length) {
        length = stk_little_endian(extras.at + at + 2, 2);
        if (stk_little_endian(extras.at + at, 2) == id && at + 4 + length <= extras.length)
            return (field){extras.at + at + 4, length};
    }
    return (field){0};
}

/* A number that is too large for its field is the next one in zip64's. Negative if it is absurd. */
static int64_t read_number(const uint8_t *narrow, field *zip64)
{
    const uint64_t value = stk_little_endian(narrow, 4);

    if (value != UINT32_MAX || zip64->length < 8)
        return (int64_t)value;
    *zip64 = (field){zip64->at + 8, zip64->length - 8};
    const uint64_t wide = stk_little_endian(zip64->at - 8, 8);
    return wide > INT64_MAX / 2 ? -1 : (int64_t)wide;
}

static stk_status add_name(stk_zip_archive *archive, stk_zip_member *member, field name,
                           field extras)
{
    enum { UNICODE_PATH = 0x7075 }; /* a version, the checksum of the usual name, and UTF-8 */
    const field unicode = find_extra(extras, UNICODE_PATH);

    member->name_crc = (uint32_t)crc32_z(0, name.at, name.length);
    if (unicode.length > 5 && stk_little_endian(unicode.at + 1, 4) == member->name_crc)
        name = (field){unicode.at + 5, unicode.length - 5};
    member->name = archive->names_size;
    STK_TRY(
        STK_RESERVE(archive->names, archive->names_capacity, member->name + 3 * name.length + 1));
    stk_zip_decode_name(name.at, name.length, archive->names + member->name);
    archive->names_size += strlen(archive->names + member->name) + 1;
    return STK_OK;
}

static stk_status add_member(const parser *p, const uint8_t *entry)
{
    enum { ZIP64 = 1, MADE_ON_UNIX = 3, ENCRYPTED = 1 };
    stk_zip_archive *archive = p->archive;
    const field name = {entry + ENTRY_BYTES, stk_little_endian(entry + 28, 2)};
    const field extras = {name.at + name.length, stk_little_endian(entry + 30, 2)};
    field zip64 = find_extra(extras, ZIP64);
    stk_zip_member member = {
        .is_encrypted = entry[8] & ENCRYPTED,
        .method = (uint16_t)stk_little_endian(entry + 10, 2),
        .crc = (uint32_t)stk_little_endian(entry + 16, 4),
        .is_link = entry[5] == MADE_ON_UNIX && S_ISLNK(stk_little_endian(entry + 40, 2)),
    };

    member.size = read_number(entry + 24, &zip64);
    member.packed_size = read_number(entry + 20, &zip64);
    member.begin = read_number(entry + 42, &zip64);
    if (member.size < 0 || member.packed_size < 0 || member.begin < 0 ||
        member.begin >= p->begin - p->shift)
        return fail_damaged(p, "its directory has a member that lies outside of it");
    member.begin += p->shift;
    STK_TRY(add_name(archive, &member, name, extras));
    STK_TRY(STK_RESERVE(archive->members, archive->capacity, archive->count + 1));
    archive->members[archive->count++] = member;
    return STK_OK;
}

static stk_status read_entries(parser *p)
{
    for (int64_t at = p->begin, length = 0; at < p->end; at += length) {
        if (at < p->window_begin || STK_MIN(at + LONGEST_ENTRY, p->end) > p->window_end)
            STK_TRY(load_window(p, at, STK_MIN(at + WINDOW_BYTES, p->end)));
        const uint8_t *entry = p->window + (at - p->window_begin);
        if (at + ENTRY_BYTES > p->end || memcmp(entry, "PK\1\2", 4) != 0)
            return fail_damaged(p, "its directory has something that is no entry");
        length = ENTRY_BYTES +
                 (int64_t)(stk_little_endian(entry + 28, 2) + stk_little_endian(entry + 30, 2) +
                           stk_little_endian(entry + 32, 2));
        if (at + length > p->end)
            return fail_damaged(p, "its directory ends within an entry");
        STK_TRY(add_member(p, entry));
    }
    /* Writers that know no zip64 let a count of 16 bits wrap around, or stop it at its greatest. */
    if ((uint16_t)p->archive->count != (uint16_t)p->count && p->count != UINT16_MAX)
        return fail_damaged(p, "its directory does not have as many entries as it should");
    return STK_OK;
}

/* Sorting. */

static int compare_offsets(const void *first, const void *second)
{
    const stk_zip_member *a = first, *b = second;

    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* Only a member's own header tells where its data starts, so it is read up to the next member. This
 * also keeps members from overlapping, by which a small archive could unpack to terabytes. */
static void find_ends(stk_zip_archive *archive, int64_t end)
{
    enum { MOST_BESIDE_DATA = 64 + 2 * LONGEST_FIELD };

    qsort(archive->members, archive->count, sizeof *archive->members, compare_offsets);
    for (size_t i = archive->count; i-- > 0;) {
        stk_zip_member *member = &archive->members[i];
        member->end =
            member->begin + STK_MIN(end - member->begin, member->packed_size + MOST_BESIDE_DATA);
        end = member->begin;
    }
}

/* Names are stored in the order of the directory. */
static int compare_names(const void *first, const void *second, void *names)
{
    const stk_zip_member *a = first, *b = second;
    const int order = strcmp((char *)names + a->name, (char *)names + b->name);

    return order ? order : (a->name > b->name) - (a->name < b->name);
}

/* A later member replaces an earlier one, as when the archive is unpacked. */
static void sort_by_name(stk_zip_archive *archive)
{
    size_t kept = 0;

    qsort_r(archive->members, archive->count, sizeof *archive->members, compare_names,
            archive->names);
    for (size_t i = 0; i < archive->count; i++)
        if (i + 1 == archive->count ||
            strcmp(stk_zip_name(archive, i), stk_zip_name(archive, i + 1)) != 0)
            archive->members[kept++] = archive->members[i];
    archive->count = kept;
}

stk_status stk_zip_read_directory(const stk_file *file, stk_zip_archive *archive)
{
    parser p = {.file = file, .archive = archive};

    *archive = (stk_zip_archive){.path = file->path};
    stk_status status = find_directory(&p);
    if (status == STK_OK)
        status = read_entries(&p);
    stk_free(p.window);
    if (status == STK_OK && archive->count > 0) {
        find_ends(archive, p.begin);
        sort_by_name(archive);
    }
    return status;
}

void stk_zip_free(stk_zip_archive *archive)
{
    stk_free(archive->members);
    stk_free(archive->names);
}
