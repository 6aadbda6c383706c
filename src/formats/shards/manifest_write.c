#include "base/utf8.h"
#include "formats/json/document.h"
#include "formats/shards/manifest_shards.h"

#include <inttypes.h>

static stk_status write_text(FILE *out, const char *before, const char *text)
{
    fputs(before, out);
    return stk_write_json(out, text ? stk_json_text(text) : json_null(), JSON_ENCODE_ANY);
}

/* It has every key, so that a reader need not look for more of them after the shards. */
stk_status stk_write_manifest_start(FILE *out, const stk_manifest_header *header)
{
    const bool has_extensions = header->extensions && stk_is_utf8(header->extensions);

    fprintf(out, "{\"format\": \"" STK_MANIFEST_FORMAT "\", \"version\": %d", STK_MANIFEST_VERSION);
    STK_TRY(write_text(out, ", \"container\": ", header->container));
    fprintf(out, ", \"seek_interval\": %" PRId64, header->seek_interval);
    STK_TRY(write_text(out, ", \"extensions\": ", has_extensions ? header->extensions : NULL));
    fputs(", \"shards\": [", out);
    return STK_OK;
}

static void write_seek_points(FILE *out, const int64_t *points, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        fprintf(out, "%s%" PRId64, i ? "," : ", \"seek\": [", points[i] - (i ? points[i - 1] : 0));
    if (count > 0)
        fputc(']', out);
}

stk_status stk_write_manifest_entry(FILE *out, const stk_manifest_entry *entry, bool is_first)
{
    STK_TRY(write_text(out, is_first ? "\n{\"name\": " : ",\n{\"name\": ", entry->name));
    fprintf(out, ", \"count\": %" PRId64, entry->count);
    if (entry->size >= 0)
        fprintf(out, ", \"size\": %" PRId64, entry->size);
    if (entry->is_compressed)
        fputs(", \"compressed\": true", out);
    if (entry->version)
        fprintf(out, ", \"version\": \"%" PRIx64 "\"", entry->version);
    if (entry->hash)
        fprintf(out, ", \"hash\": \"%" PRIx64 "\"", entry->hash);
    if (entry->warning)
        STK_TRY(write_text(out, ", \"warning\": ", entry->warning));
    write_seek_points(out, entry->seek_points, entry->seek_point_count);
    fputc('}', out);
    return STK_OK;
}

void stk_write_manifest_end(FILE *out)
{
    fputs("\n]}\n", out);
}
