/* A sample's mark is the place of its note: the key, and then for each part that it has the
 * output's number plus one, the block, the size and the extension. A zero ends it. Numbers are
 * varints and texts end in a zero, so that an image and its label cost 30 bytes beyond the key. */
#include "formats/shards/webdataset.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "formats/shards/index_text.h"
#include "formats/shards/varint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <strings.h>

/* A sample that lacks a part. Another of the same key may have it. */
typedef struct {
    uint64_t key_hash;
    int64_t offset;
} fragment;

struct stk_wds_builder {
    stk_shard *shard;
    const stk_wds_settings *settings;

    /* The sample whose note is being written, if `offset` is not 0. */
    int64_t offset;
    size_t note;
    size_t *extensions; /* for each output, where its part's is in the notes, or 0 */

    fragment *fragments;
    size_t fragment_count, fragment_capacity;
};

const char *stk_wds_extension(const char *name)
{
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    const char *dot = strchr(base, '.');

    return dot && dot != base ? dot + 1 : NULL;
}

static bool is_wanted(const stk_wds_settings *settings, int64_t output, const char *extension)
{
    const size_t length = strlen(extension);

    for (const char *choice = settings->wanted.at[output];; choice++) {
        if (strcspn(choice, ";") == length &&
            (settings->case_sensitive ? strncmp : strncasecmp)(choice, extension, length) == 0)
            return true;
        if (!(choice = strchr(choice, ';')))
            return false;
    }
}

/* Passing over these would leave samples without their data. */
static stk_status refuse_if_wanted(const stk_scan *scan, const stk_tar_member *member)
{
    const stk_wds_settings *settings = scan->settings;
    const bool is_link = member->kind == STK_TAR_LINK;

    for (int64_t output = 0; output < settings->wanted.count; output++)
        if (is_wanted(settings, output, stk_wds_extension(member->name)))
            return stk_fail(
                STK_ERROR_DATA,
                "\"%s\" holds \"%s\", at offset %" PRId64 ", as a %s; make the archive %s",
                scan->file.path, member->name, member->offset, is_link ? "link" : "sparse file",
                is_link ? "with tar --dereference --hard-dereference" : "without --sparse");
    return STK_OK;
}

stk_status stk_wds_next_part(stk_scan *scan, int64_t *position, stk_tar_member *part)
{
    for (;;) {
        STK_TRY(stk_tar_next(scan, position, part));
        if (part->kind == STK_TAR_END)
            return STK_OK;
        if (part->kind == STK_TAR_OTHER || !stk_wds_extension(part->name))
            continue;
        if (part->kind == STK_TAR_FILE)
            return STK_OK;
        STK_TRY(refuse_if_wanted(scan, part));
    }
}

static const char *text_at(const stk_shard *shard, size_t place)
{
    return (const char *)shard->notes + place;
}

static stk_status note_text(stk_shard *shard, const char *text, size_t length)
{
    STK_TRY(STK_RESERVE(shard->notes, shard->note_capacity, shard->note_size + length + 1));
    memcpy(shard->notes + shard->note_size, text, length);
    shard->note_size += length;
    shard->notes[shard->note_size++] = 0;
    return STK_OK;
}

static stk_status note_part(stk_wds_builder *b, int64_t output, const stk_tar_member *part,
                            const char *extension)
{
    stk_shard *shard = b->shard;

    STK_TRY(STK_RESERVE(shard->notes, shard->note_capacity,
                        shard->note_size + (size_t)3 * STK_MAX_VARINT_BYTES));
    uint8_t *to = stk_put_varint(shard->notes + shard->note_size, (uint64_t)output + 1);
    to = stk_put_varint(to, (uint64_t)part->offset / STK_TAR_BLOCK);
    to = stk_put_varint(to, (uint64_t)part->size << 1 | part->is_extended);
    b->extensions[output] = shard->note_size = (size_t)(to - shard->notes);
    shard->hash = stk_hash_number(stk_hash_text(shard->hash, extension), part->size);
    return note_text(shard, extension, strlen(extension));
}

static stk_status note_fragment(stk_wds_builder *b, int64_t lacking)
{
    const char *key = text_at(b->shard, b->note);

    if (b->settings->if_missing == STK_MISSING_IS_ERROR)
        return stk_fail(STK_ERROR_DATA,
                        "the sample \"%s\" at offset %" PRId64 " of \"%s\" has no part \"%s\"; a "
                        "sample's parts must be neighbours, as tar --sort=name leaves them",
                        key, b->offset, b->shard->path, b->settings->wanted.at[lacking]);
    STK_TRY(STK_RESERVE(b->fragments, b->fragment_capacity, b->fragment_count + 1));
    b->fragments[b->fragment_count++] = (fragment){stk_hash_text(STK_EMPTY_HASH, key), b->offset};
    return STK_OK;
}

static stk_status end_sample(stk_wds_builder *b)
{
    stk_shard *shard = b->shard;
    int64_t lacking = 0;

    if (b->offset == 0)
        return STK_OK;
    while (lacking < b->settings->wanted.count && b->extensions[lacking])
        lacking++;
    if (lacking < b->settings->wanted.count) {
        STK_TRY(note_fragment(b, lacking));
        if (b->settings->if_missing == STK_MISSING_IS_SKIPPED) {
            shard->note_size = b->note;
            return STK_OK;
        }
    }
    shard->hash = stk_hash_text(shard->hash, text_at(shard, b->note));
    STK_TRY(note_text(shard, "", 0));
    return stk_shard_add(shard, (int64_t)b->note);
}

static stk_status enter_sample(stk_wds_builder *b, const stk_tar_member *part, size_t key_length)
{
    if (b->offset != 0) {
        const char *key = text_at(b->shard, b->note);
        if (strncmp(key, part->name, key_length) == 0 && key[key_length] == '\0')
            return STK_OK;
    }
    STK_TRY(end_sample(b));
    b->offset = part->offset;
    b->note = b->shard->note_size;
    memset(b->extensions, 0, (size_t)b->settings->wanted.count * sizeof *b->extensions);
    return note_text(b->shard, part->name, key_length);
}

stk_status stk_wds_add_part(stk_wds_builder *b, const stk_tar_member *part)
{
    const char *extension = stk_wds_extension(part->name);

    STK_TRY(enter_sample(b, part, (size_t)(extension - 1 - part->name)));
    for (int64_t output = 0; output < b->settings->wanted.count; output++) {
        if (!is_wanted(b->settings, output, extension))
            continue;
        if (!b->extensions[output])
            STK_TRY(note_part(b, output, part, extension));
        else if (strcmp(text_at(b->shard, b->extensions[output]), extension) == 0)
            STK_TRY(stk_shard_warn(
                b->shard, "\"%s\" holds \"%s\" again at offset %" PRId64 "; only the first is read",
                b->shard->path, part->name, part->offset));
    }
    return STK_OK;
}

static int compare_fragments(const void *left, const void *right)
{
    const fragment *a = left, *b = right;

    if (a->key_hash != b->key_hash)
        return a->key_hash < b->key_hash ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Plain `tar -c` stores a folder's files in no order, which tears the samples apart. */
static stk_status warn_if_torn(stk_wds_builder *b)
{
    if (b->fragment_count > 1)
        qsort(b->fragments, b->fragment_count, sizeof *b->fragments, compare_fragments);
    for (size_t i = 1; i < b->fragment_count; i++)
        if (b->fragments[i - 1].key_hash == b->fragments[i].key_hash)
            return stk_shard_warn(b->shard,
                                  "the files at offsets %" PRId64 " and %" PRId64
                                  " of \"%s\" have one key but are not neighbours, so they count "
                                  "as two incomplete samples; make the archive with tar "
                                  "--sort=name",
                                  b->fragments[i - 1].offset, b->fragments[i].offset,
                                  b->shard->path);
    return STK_OK;
}

static stk_status read_headers(stk_scan *scan, stk_wds_builder *b)
{
    stk_tar_member part;

    for (int64_t position = 0;;) {
        STK_TRY(stk_wds_next_part(scan, &position, &part));
        if (part.kind == STK_TAR_END)
            return STK_OK;
        STK_TRY(stk_wds_add_part(b, &part));
    }
}

static stk_status build(stk_scan *scan, stk_wds_builder *b)
{
    STK_TRY(stk_tar_check_start(scan));
    STK_TRY(STK_NEW(b->extensions, b->settings->wanted.count));
    b->shard->hash = STK_EMPTY_HASH;
    STK_TRY(scan->index ? stk_wds_read_index(scan, b) : read_headers(scan, b));
    STK_TRY(end_sample(b));
    return warn_if_torn(b);
}

stk_status stk_wds_scan(stk_scan *scan)
{
    stk_wds_builder builder = {.shard = scan->shard, .settings = scan->settings};
    const stk_status status = build(scan, &builder);

    stk_free(builder.extensions);
    stk_free(builder.fragments);
    return status;
}

static const char *take_text(stk_span *note)
{
    const char *text = (const char *)note->at;

    note->at += strlen(text) + 1;
    return text;
}

static int64_t take_number(stk_span *note)
{
    uint64_t number = 0;

    stk_take_varint(note, &number);
    return (int64_t)number;
}

void stk_wds_get(const stk_shard *shard, size_t sample, stk_wds_part *parts, int count)
{
    stk_span note = {shard->notes + shard->marks[sample], shard->notes + shard->note_size};
    const char *key = take_text(&note);

    for (int i = 0; i < count; i++)
        parts[i] = (stk_wds_part){.key = key, .extension = ""};
    for (int64_t output; (output = take_number(&note)) != 0;) {
        const int64_t block = take_number(&note), size = take_number(&note);
        parts[output - 1] =
            (stk_wds_part){block * STK_TAR_BLOCK, size >> 1, size & 1, key, take_text(&note)};
    }
}

static bool has_name(const stk_wds_part *part, const char *name)
{
    const size_t length = strlen(part->key);

    return strncmp(name, part->key, length) == 0 && name[length] == '.' &&
           strcmp(name + length + 1, part->extension) == 0;
}

stk_status stk_wds_check(const stk_shard *shard, const stk_wds_part *part, const uint8_t *header)
{
    stk_tar_member found;

    if (stk_tar_parse_header(header, &found) && found.kind == STK_TAR_FILE &&
        (part->is_extended || (found.size == part->size && has_name(part, found.name))))
        return STK_OK;
    return stk_error_in_index(
        stk_fail(STK_ERROR_DATA,
                 "\"%s\" does not hold \"%s.%s\", of %" PRId64 " bytes, at offset %" PRId64,
                 shard->path, part->key, part->extension, part->size, part->offset),
        shard, 0);
}
