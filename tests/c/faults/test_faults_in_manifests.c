/* Making and reading manifests, and storage without a pipeline. */
#include "base/hash.h"
#include "files.h"
#include "formats/shards/manifest.h"
#include "sweep.h"

#include <stoker/manifest.h>

static const stk_options options = {.size = sizeof options, .retry_seconds = -1, .cache_bytes = -1};

static stk_status hash_entry(void *context, const stk_manifest_header *header,
                             const stk_manifest_entry *entry)
{
    uint64_t *hash = context;

    *hash = stk_hash_number(stk_hash_text(*hash, entry->name), entry->count);
    *hash = stk_hash_number(*hash, header->seek_interval);
    *hash = stk_hash_bytes(*hash, entry->seek_points, (size_t)entry->seek_point_count * 8);
    return STK_OK;
}

static void read_manifest(const void *path)
{
    const stk_storage *storage = NULL;
    uint64_t hash = STK_EMPTY_HASH;

    if (!SUCCEEDS(stk_storage_create(&options, &storage)))
        return;
    if (SUCCEEDS(stk_read_manifest(storage, path, hash_entry, &hash)))
        expect_number(hash);
    stk_storage_destroy(storage);
}

TEST(reading)
{
    sweep("our manifest", read_manifest, "seeds/manifest/own.json");
    sweep("an index of wids", read_manifest, "seeds/manifest/wids.json");
    sweep("sizes.json", read_manifest, "seeds/manifest/sizes.json");
    conclude(KIND(NO_MEMORY) | KIND(NO_DESCRIPTOR));
}

static void make_manifest(const void *pattern)
{
    stk_manifest made = {.size = sizeof made};

    if (!SUCCEEDS(stk_make_manifest(&options, (stk_strings){STK_WORDS(pattern), 1}, &made)))
        return;
    expect_text(made.json);
    expect_text(made.path);
}

TEST(making)
{
    sweep("a manifest of tar shards", make_manifest, "shards/{0..2}.tar");
    sweep("a manifest of TFRecord shards", make_manifest, "shards/{0,1}.tfrecord");
    conclude(KIND(NO_MEMORY) | KIND(NO_DESCRIPTOR));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reading), cmocka_unit_test(making)};

    return cmocka_run_group_tests(tests, make_files, remove_files);
}
