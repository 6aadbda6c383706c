/* A sample's note has the key, and then for each part that it has the
 * output's number plus one, the block, the size and the extension. A zero ends it. Numbers are
 * varints and texts end in a zero, so that an image and its label cost 30 bytes beyond the key. */
#include "formats/shards/webdataset.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "formats/shards/extensions.h"
#include "formats/shards/index_text.h"
#include "formats/shards/varint.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <strings.h>

enum { EXTENSIONS_SIZE = 512 };

/* A sample that lacks a part. Another of the same key may have it. */
typedef struct {
    uint64_t key_hash;
    int64_t offset;
} fragment;

#define DOTS_ADVICE "a key ends at the first dot of a name, unless split_at=\"last_dot\""

struct stk_wds_builder {
    stk_members *members;
    const stk_wds_settings *settings;

    /* The sample whose note is being written, if `offset` is not 0. */
    int64_t offset, end;
    size_t note;
    char present[EXTENSIONS_SIZE]; /* if the settings ask for them */
    size_t *extensions;            /* for each output, where its part's is in the notes, or 0 */

    /* A near miss is a file that no output wants, though one would if its key had more dots. */
    bool *near_misses;        /* of that sample, for each output */
    char near_miss_name[256]; /* the latest */
    size_t samples, samples_with_near_misses;
    bool has_lost_sample;

    fragment *fragments;
    size_t fragment_count, fragment_capacity;
};

const char *stk_wds_extension(const char *name)
{
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    const char *dot = strchr(base, '.');

    return dot && dot != base ? dot + 1 : NULL;
}

/* Of a member that is a part. */
static const char *extension_of(const stk_wds_settings *settings, const stk_tar_member *part)
{
    return settings->splits_at_last_dot ? strrchr(part->name, '.') + 1
                                        : stk_wds_extension(part->name);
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
        if (is_wanted(settings, output, extension_of(settings, member)))
            return stk_fail(
                STK_ERROR_DATA,
                "\"%s\" holds \"%s\", at offset %" PRId64 ", as a %s; make the archive %s",
                scan->members->path, member->name, member->offset, is_link ? "link" : "sparse file",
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

static const char *text_at(const stk_members *members, size_t place)
{
    return (const char *)members->notes + place;
}

static stk_status note_text(stk_members *members, const char *text, size_t length)
{
    STK_TRY(STK_RESERVE(members->notes, members->note_capacity, members->note_size + length + 1));
    memcpy(members->notes + members->note_size, text, length);
    members->note_size += length;
    members->notes[members->note_size++] = 0;
    return STK_OK;
}

static stk_status note_part(stk_wds_builder *b, int64_t output, const stk_tar_member *part,
                            const char *extension)
{
    stk_members *members = b->members;

    STK_TRY(STK_RESERVE(members->notes, members->note_capacity,
                        members->note_size + (size_t)3 * STK_MAX_VARINT_BYTES));
    uint8_t *to = stk_put_varint(members->notes + members->note_size, (uint64_t)output + 1);
    to = stk_put_varint(to, (uint64_t)part->offset / STK_TAR_BLOCK);
    to = stk_put_varint(to, (uint64_t)part->size << 1 | part->is_extended);
    b->extensions[output] = members->note_size = (size_t)(to - members->notes);
    members->hash = stk_hash_number(stk_hash_text(members->hash, extension), part->size);
    return note_text(members, extension, strlen(extension));
}

static stk_status note_fragment(stk_wds_builder *b, int64_t lacking)
{
    const char *key = text_at(b->members, b->note);

    if (b->settings->if_missing == STK_MISSING_IS_ERROR)
        return stk_fail(
            STK_ERROR_DATA,
            "the sample \"%s\" at offset %" PRId64 " of \"%s\" has no part \"%s\"; %s", key,
            b->offset, b->members->path, b->settings->wanted.at[lacking],
            b->near_misses[lacking]
                ? "its files' names have several dots, and " DOTS_ADVICE
                : "a sample's parts must be neighbours, as tar --sort=name leaves them");
    STK_TRY(STK_RESERVE(b->fragments, b->fragment_capacity, b->fragment_count + 1));
    b->fragments[b->fragment_count++] = (fragment){stk_hash_text(STK_EMPTY_HASH, key), b->offset};
    return STK_OK;
}

static void note_near_miss(stk_wds_builder *b, const stk_tar_member *part, const char *extension)
{
    for (const char *dot = strchr(extension, '.'); dot; dot = strchr(dot + 1, '.'))
        for (int64_t output = 0; output < b->settings->wanted.count; output++)
            if (is_wanted(b->settings, output, dot + 1)) {
                b->near_misses[output] = true;
                if (!b->has_lost_sample)
                    snprintf(b->near_miss_name, sizeof b->near_miss_name, "%.255s", part->name);
            }
}

/* "1.seg.jpg" beside "1.jpg" is usually just a part that is not wanted. It is a lost sample if it
 * stands in the place of a wanted part, or if each of several outputs has such a twin. */
static void count_near_misses(stk_wds_builder *b)
{
    int64_t count = 0;

    for (int64_t output = 0; output < b->settings->wanted.count; output++) {
        count += b->near_misses[output];
        b->has_lost_sample |= b->near_misses[output] && !b->extensions[output];
    }
    b->has_lost_sample |= count > 1 && count == b->settings->wanted.count;
    b->samples_with_near_misses += count > 0;
    b->samples++;
}

/* True parts would also be in every sample. */
static stk_status warn_of_dots(const stk_wds_builder *b)
{
    if (b->samples_with_near_misses == 0 ||
        (!b->has_lost_sample && b->samples_with_near_misses == b->samples))
        return STK_OK;
    return stk_members_warn(b->members,
                            "\"%s\" holds files that are not read because of the dots in their "
                            "names, such as \"%s\": " DOTS_ADVICE,
                            b->members->path, b->near_miss_name);
}

static stk_status end_sample(stk_wds_builder *b)
{
    stk_members *members = b->members;
    int64_t lacking = 0;

    if (b->offset == 0)
        return STK_OK;
    count_near_misses(b);
    while (lacking < b->settings->wanted.count && b->extensions[lacking])
        lacking++;
    if (lacking < b->settings->wanted.count) {
        STK_TRY(note_fragment(b, lacking));
        if (b->settings->if_missing == STK_MISSING_IS_SKIPPED) {
            members->note_size = b->note;
            return STK_OK;
        }
    }
    members->hash = stk_hash_text(members->hash, text_at(members, b->note));
    STK_TRY(note_text(members, "", 0));
    if (b->settings->lists_extensions)
        STK_TRY(stk_keep_common_extensions(&members->extensions, b->present));
    STK_TRY(STK_RESERVE(members->note_places, members->place_capacity, members->count + 1));
    members->note_places[members->count] = b->note;
    return stk_members_add(members, b->end);
}

static size_t key_length(const stk_wds_builder *b, const stk_tar_member *part)
{
    return (size_t)(extension_of(b->settings, part) - 1 - part->name);
}

static stk_status end_sample_before(stk_wds_builder *b, const stk_tar_member *part)
{
    if (b->offset == 0)
        return STK_OK;
    const char *key = text_at(b->members, b->note);
    const size_t length = key_length(b, part);
    if (strncmp(key, part->name, length) != 0 || key[length] != '\0') {
        STK_TRY(end_sample(b));
        b->offset = 0;
    }
    return STK_OK;
}

static stk_status begin_sample(stk_wds_builder *b, const stk_tar_member *part)
{
    b->offset = part->offset;
    b->note = b->members->note_size;
    b->present[0] = '\0';
    memset(b->extensions, 0, (size_t)b->settings->wanted.count * sizeof *b->extensions);
    memset(b->near_misses, 0, (size_t)b->settings->wanted.count * sizeof *b->near_misses);
    return note_text(b->members, part->name, key_length(b, part));
}

stk_status stk_wds_add_part(stk_wds_builder *b, const stk_tar_member *part)
{
    const char *extension = extension_of(b->settings, part);
    bool is_taken = false;

    STK_TRY(end_sample_before(b, part));
    if (b->offset == 0)
        STK_TRY(begin_sample(b, part));
    b->end = stk_tar_end_of(part);
    if (b->settings->lists_extensions)
        stk_add_extension(b->present, sizeof b->present, extension);
    for (int64_t output = 0; output < b->settings->wanted.count; output++) {
        if (!is_wanted(b->settings, output, extension))
            continue;
        is_taken = true;
        if (!b->extensions[output])
            STK_TRY(note_part(b, output, part, extension));
        else if (strcmp(text_at(b->members, b->extensions[output]), extension) == 0)
            STK_TRY(stk_members_warn(b->members,
                                     "\"%s\" holds \"%s\" again at offset %" PRId64
                                     "; only the first is read",
                                     b->members->path, part->name, part->offset));
    }
    if (!is_taken)
        note_near_miss(b, part, extension);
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
            return stk_members_warn(b->members,
                                    "the files at offsets %" PRId64 " and %" PRId64
                                    " of \"%s\" have one key but are not neighbours, so they count "
                                    "as two incomplete samples; make the archive with tar "
                                    "--sort=name",
                                    b->fragments[i - 1].offset, b->fragments[i].offset,
                                    b->members->path);
    return STK_OK;
}

static stk_status read_headers(stk_scan *scan, stk_wds_builder *b)
{
    stk_tar_member part;

    for (int64_t position = stk_members_end(b->members); position < scan->end;) {
        STK_TRY(stk_wds_next_part(scan, &position, &part));
        if (part.kind == STK_TAR_END)
            break;
        STK_TRY(end_sample_before(b, &part));
        if ((int64_t)b->members->count == scan->limit)
            break;
        STK_TRY(stk_wds_add_part(b, &part));
    }
    return STK_OK;
}

static stk_status build(stk_scan *scan, stk_wds_builder *b)
{
    if (stk_members_end(b->members) == 0)
        STK_TRY(stk_tar_check_start(scan));
    STK_TRY(STK_NEW(b->extensions, b->settings->wanted.count));
    STK_TRY(STK_NEW(b->near_misses, b->settings->wanted.count));
    b->members->hash = STK_EMPTY_HASH;
    STK_TRY(scan->index ? stk_wds_read_index(scan, b) : read_headers(scan, b));
    STK_TRY(end_sample(b));
    STK_TRY(warn_of_dots(b));
    return warn_if_torn(b);
}

stk_status stk_wds_scan(stk_scan *scan)
{
    stk_wds_builder builder = {.members = scan->members, .settings = scan->settings};
    const stk_status status = build(scan, &builder);

    stk_free(builder.extensions);
    stk_free(builder.near_misses);
    stk_free(builder.fragments);
    return status;
}

static bool is_always_present(const stk_wds_settings *settings, int64_t output, const char *common)
{
    char extension[EXTENSIONS_SIZE];

    while (stk_next_extension(&common, extension, sizeof extension))
        if (is_wanted(settings, output, extension))
            return true;
    return false;
}

bool stk_wds_trusts(const void *context, const stk_manifest_header *header)
{
    const stk_wds_settings *settings = context;

    if (settings->splits_at_last_dot)
        return false;
    if (settings->if_missing == STK_MISSING_IS_EMPTY)
        return true;
    if (!header->is_own)
        return settings->if_missing == STK_MISSING_IS_ERROR;
    for (int64_t output = 0; output < settings->wanted.count; output++)
        if (!header->extensions || !is_always_present(settings, output, header->extensions))
            return false;
    return true;
}

uint64_t stk_wds_hash_settings(const stk_wds_settings *settings)
{
    uint64_t hash = stk_hash_number(STK_EMPTY_HASH,
                                    settings->case_sensitive + 2 * settings->splits_at_last_dot);

    for (int64_t output = 0; output < settings->wanted.count; output++)
        hash = stk_hash_text(hash, settings->wanted.at[output]);
    return stk_hash_number(hash, settings->if_missing);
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

void stk_wds_get(const stk_members *members, size_t sample, stk_wds_part *parts, int count)
{
    stk_span note = {members->notes + members->note_places[sample],
                     members->notes + members->note_size};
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

stk_status stk_wds_check(const stk_members *members, const stk_wds_part *part,
                         const uint8_t *header)
{
    stk_tar_member found;

    if (stk_tar_parse_header(header, &found) && found.kind == STK_TAR_FILE &&
        (part->is_extended || (found.size == part->size && has_name(part, found.name))))
        return STK_OK;
    return stk_error_in_index(
        stk_fail(STK_ERROR_DATA,
                 "\"%s\" does not hold \"%s.%s\", of %" PRId64 " bytes, at offset %" PRId64,
                 members->path, part->key, part->extension, part->size, part->offset),
        members, 0);
}
