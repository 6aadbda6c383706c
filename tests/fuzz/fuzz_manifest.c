/* The input is a manifest of any kind, or img2dataset's stats. */
#include "base/alloc.h"
#include "base/compose.h"
#include "base/utf8.h"
#include "formats/shards/manifest.h"
#include "scratch.h"
#include "storage/local.h"

#include <string.h>

typedef struct {
    FILE *out;
    int64_t count;
} copy;

static stk_status copy_shard(void *context, const stk_manifest_header *header,
                             const stk_manifest_entry *entry)
{
    copy *c = context;

    REQUIRE(*entry->name && entry->count >= 0 && entry->size >= -1);
    for (int64_t i = 0; i < entry->seek_point_count; i++)
        REQUIRE(entry->seek_points[i] > (i ? entry->seek_points[i - 1] : 0) &&
                (i + 1) * header->seek_interval < entry->count);
    if (!header->is_own || !stk_is_utf8(header->container))
        return STK_OK;
    if (c->count == 0)
        STK_TRY(stk_write_manifest_start(c->out, header));
    return stk_write_manifest_entry(c->out, entry, c->count++ == 0);
}

static stk_status copy_manifest(FILE *out, const void *path)
{
    copy c = {out, 0};

    STK_TRY(stk_read_manifest(&stk_local_storage, path, copy_shard, &c));
    if (c.count > 0)
        stk_write_manifest_end(out);
    return STK_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = write_scratch_file("manifest", bytes, size);
    char *once = NULL, *twice = NULL;
    int64_t count = 0;

    REQUIRE(stk_read_shard_stats(&stk_local_storage, path, &count) != STK_OK || count >= 0);
    if (stk_compose(copy_manifest, path, &once) == STK_OK && *once) {
        path = write_scratch_file("manifest", once, strlen(once));
        REQUIRE(stk_compose(copy_manifest, path, &twice) == STK_OK && strcmp(once, twice) == 0);
    }
    stk_free(once);
    stk_free(twice);
    return 0;
}
