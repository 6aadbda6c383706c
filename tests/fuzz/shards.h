/* What the fuzz targets of the containers share. */
#ifndef STK_TESTS_FUZZ_SHARDS_H
#define STK_TESTS_FUZZ_SHARDS_H

#include "base/alloc.h"
#include "formats/shards/example.h"
#include "formats/shards/tfrecord.h"
#include "formats/shards/webdataset.h"
#include "fuzz.h"

#include <stoker/op.h>
#include <string.h>

enum { PARTS = 2 };

static inline stk_status read_memory(void *handle, int64_t offset, void *to, int64_t bytes)
{
    const stk_span *file = handle;

    REQUIRE(offset >= 0 && bytes <= file->end - file->at - offset);
    memcpy(to, file->at + offset, (size_t)bytes);
    return STK_OK;
}

/* Scans a file of these bytes. The caller releases the members, whatever the outcome. */
static inline bool scan_bytes(stk_scanner *scanner, const uint8_t *bytes, size_t size,
                              const char *index, stk_members **members)
{
    const stk_storage in_memory = {.read = read_memory};
    const stk_wds_settings settings = {{STK_WORDS("jpg;png", "cls"), PARTS},
                                       .lists_extensions = true};

    REQUIRE(stk_members_create("shard", 0, members) == STK_OK);
    (*members)->index_path = index ? "index" : NULL;
    stk_scan scan = {.members = *members,
                     .end = STK_FAR,
                     .limit = STK_FAR,
                     .size = (int64_t)size,
                     .file = {"shard", (int64_t)size, &in_memory, &(stk_span){bytes, bytes + size}},
                     .index = index ? stk_strdup(index) : NULL,
                     .settings = &settings};
    const stk_status status = scanner(&scan);
    stk_free(scan.index);
    stk_free(scan.window);
    return status == STK_OK;
}

/* Whether all of a scanned archive's parts would be read without an error. */
static inline bool check_parts(const stk_members *members, const uint8_t *bytes, size_t size)
{
    stk_wds_part parts[PARTS];
    bool is_sound = true;

    for (size_t sample = 0; sample < members->count; sample++) {
        stk_wds_get(members, sample, parts, PARTS);
        for (const stk_wds_part *part = parts; part < parts + PARTS; part++) {
            REQUIRE(part->size >= 0 && part->offset + part->size <= (int64_t)size);
            if (part->offset)
                is_sound &=
                    stk_wds_check(members, part, bytes + part->offset - STK_TAR_BLOCK) == STK_OK;
        }
    }
    return is_sound;
}

static inline void check_example(stk_span example)
{
    stk_feature features[3];
    char names[40];

    if (stk_example_find(example, (stk_strings){STK_WORDS("a", "b", "c"), 3}, features) != STK_OK)
        return;
    stk_example_list_names(example, names, sizeof names);
    for (const stk_feature *feature = features; feature < features + 3; feature++) {
        if (feature->count > 0 && feature->type == STK_UINT8) {
            stk_span list = feature->list;
            for (int64_t i = 0; i < feature->count; i++) {
                const stk_span string = stk_take_feature_string(&list);
                REQUIRE(example.at < string.at && string.at <= string.end &&
                        string.end <= example.end);
            }
        } else if (feature->count > 0) {
            void *values = stk_calloc((size_t)feature->count, stk_type_size(feature->type));
            stk_feature_copy(feature, values);
            stk_free(values);
        }
    }
}

/* Whether all of a scanned file's records have right checksums. */
static inline bool check_records(const stk_members *members, const uint8_t *bytes)
{
    stk_span example;

    for (size_t record = 0; record < members->count; record++) {
        if (stk_tfrecord_unwrap(members, record, bytes + members->starts[record], &example) !=
            STK_OK)
            return false;
        check_example(example);
    }
    return true;
}

#endif
