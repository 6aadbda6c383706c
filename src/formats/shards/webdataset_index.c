/* The index files of DALI's wds2idx: "v1.2 SAMPLES", and then a line for each sample with
 * "EXTENSION OFFSET SIZE NAME" for each part. Version 1.1 has no names.
 *
 * A part's header is compared with the index when its sample is read. What that cannot show is
 * looked up in the archive here: names that do not fit a header, and parts that the index lacks. */
#include "formats/shards/index_text.h"
#include "formats/shards/webdataset.h"

#include <inttypes.h>
#include <stoker/op.h>
#include <string.h>

enum { GAPS_TO_TRUST = 16 };

typedef struct {
    stk_scan *scan;
    stk_index_text text;
    bool has_names;
    int64_t position;  /* in the archive, after the last part */
    int64_t usual_gap; /* between the last two parts */
    int64_t repeats;   /* of that gap, in a row */
} index_reader;

static stk_status read_heading(index_reader *r, int64_t *samples)
{
    if (stk_index_next_line(&r->text)) {
        const char *version = r->text.at;
        r->has_names = strncmp(version, "v1.2", 4) == 0;
        if ((r->has_names || strncmp(version, "v1.1", 4) == 0) &&
            stk_index_skip_word(&r->text) == 4 && stk_index_take_number(&r->text, samples) &&
            !*r->text.at)
            return STK_OK;
    }
    return stk_fail(STK_ERROR_DATA,
                    "it must start with \"v1.2\" or \"v1.1\" and the number of samples");
}

/* A name may hold blanks, so it goes on until it ends in its extension. */
static bool take_name(stk_index_text *text, const char *extension, size_t length, char *name)
{
    for (const char *start = text->at; *text->at;) {
        const size_t before = (size_t)(text->at - start);
        const size_t size = before + stk_index_skip_word(text);
        if (size >= length && size < PATH_MAX &&
            memcmp(start + size - length, extension, length) == 0) {
            memcpy(name, start, size);
            name[size] = '\0';
            return true;
        }
    }
    return false;
}

static stk_status take_part(index_reader *r, stk_tar_member *part)
{
    const char *extension = r->text.at;
    const size_t length = stk_index_skip_word(&r->text);

    part->kind = STK_TAR_FILE;
    part->is_extended = false;
    if (stk_index_take_number(&r->text, &part->offset) &&
        stk_index_take_number(&r->text, &part->size) && length < PATH_MAX - 2) {
        if (r->has_names && take_name(&r->text, extension, length, part->name))
            return STK_OK;
        if (!r->has_names) {
            memcpy(stpcpy(part->name, "*."), extension, length);
            part->name[2 + length] = '\0';
            return STK_OK;
        }
    }
    return stk_fail(STK_ERROR_DATA, "expected an extension, an offset%s, but got \"%.200s\"",
                    r->has_names ? ", a size and a name" : " and a size", extension);
}

static bool fits_a_header(const char *name)
{
    for (int i = 0; i < STK_TAR_SHORT_NAME && (uint8_t)name[i] < 0x80; i++)
        if (!name[i])
            return true;
    return false;
}

/* Replaces `listed` by the archive's next part, which must be the same. */
static stk_status look_up(index_reader *r, stk_tar_member *listed)
{
    int64_t position = r->position;
    stk_tar_member found;

    STK_TRY(stk_wds_next_part(r->scan, &position, &found));
    if (found.kind == STK_TAR_END)
        return stk_fail(STK_ERROR_DATA, "it lists \"%s\", but \"%s\" has no more files",
                        listed->name, r->scan->members->path);
    if (found.offset != listed->offset || found.size != listed->size ||
        (r->has_names ? strcmp(found.name, listed->name)
                      : strcmp(stk_wds_extension(found.name), listed->name + 2)) != 0)
        return stk_fail(STK_ERROR_DATA,
                        "it lists \"%s\" (%" PRId64 " bytes at offset %" PRId64
                        "), but next in \"%s\" is \"%s\" (%" PRId64 " bytes at offset %" PRId64 ")",
                        listed->name, listed->size, listed->offset, r->scan->members->path,
                        found.name, found.size, found.offset);
    *listed = found;
    return STK_OK;
}

/* A gap may hide a part. But some writers put attributes before each header, and to look at them
 * all would be to scan, so a gap that has often been harmless is trusted. */
static stk_status check_part(index_reader *r, stk_tar_member *part)
{
    const int64_t gap = part->offset - STK_TAR_BLOCK - r->position;
    const int64_t repeats = gap == r->usual_gap ? r->repeats : 0;
    const bool is_in_step = r->position > 0 && (gap == 0 || repeats >= GAPS_TO_TRUST);
    const bool is_plain = r->has_names && fits_a_header(part->name);

    STK_TRY(stk_scan_require(r->scan, part->offset, part->size, part->name));
    if (!is_in_step || !is_plain)
        STK_TRY(look_up(r, part));
    if (is_plain) {
        r->usual_gap = gap;
        r->repeats = repeats + 1;
    }
    r->position = stk_tar_end_of(part);
    return STK_OK;
}

static stk_status check_end(index_reader *r, int64_t promised, int64_t lines)
{
    stk_tar_member found;

    if (lines != promised)
        return stk_fail(STK_ERROR_DATA, "it promises %" PRId64 " samples, but lists %" PRId64,
                        promised, lines);
    STK_TRY(stk_wds_next_part(r->scan, &r->position, &found));
    if (found.kind == STK_TAR_END)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "it ends, but \"%s\" goes on with \"%s\" at offset %" PRId64,
                    r->scan->members->path, found.name, found.offset);
}

static stk_status blame(const index_reader *r, stk_status status)
{
    return stk_error_in_index(status, r->scan->members, r->text.line > 0 ? r->text.line : 1);
}

stk_status stk_wds_read_index(stk_scan *scan, stk_wds_builder *builder)
{
    index_reader r = {.scan = scan, .text = {.rest = scan->index}};
    int64_t promised = 0, lines = 0;
    stk_tar_member part = {0};

    STK_TRY(blame(&r, read_heading(&r, &promised)));
    for (; stk_index_next_line(&r.text); lines++)
        while (*r.text.at) {
            STK_TRY(blame(&r, take_part(&r, &part)));
            if (!stk_wds_extension(part.name))
                continue;
            STK_TRY(blame(&r, check_part(&r, &part)));
            STK_TRY(stk_wds_add_part(builder, &part));
        }
    return blame(&r, check_end(&r, promised, lines));
}
