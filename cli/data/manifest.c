#include "data/manifest.h"

#include "data/files.h"
#include "terminal/output.h"
#include "terminal/waiting.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const json_t *name_at(const json_t *manifest, size_t place)
{
    return json_object_get(json_array_get(json_object_get(manifest, "shards"), place), "name");
}

/* Whether the file lists a shard that the text does not list in that same order. */
static bool lists_others(const char *path, const char *text)
{
    json_t *old = json_load_file(path, 0, NULL), *new = old ? json_loads(text, 0, NULL) : NULL;
    size_t found = 0;

    for (size_t i = 0; name_at(new, i); i++)
        found += json_equal(name_at(old, found), name_at(new, i)) != 0;
    const bool has_more = name_at(old, found) != NULL;
    json_decref(old);
    json_decref(new);
    return has_more;
}

/* Indexing val-*.tar must not throw away the hours that train-*.tar beside them took. */
static stk_status keep_old(const char *path)
{
    char kept[PATH_MAX + sizeof ".old"], message[2 * sizeof kept];

    snprintf(kept, sizeof kept, "%s.old", path);
    if (rename(path, kept) != 0)
        return cli_fail_file("write", kept);
    snprintf(message, sizeof message,
             "the manifest that was there lists other shards, and is now '%s'; index a folder's "
             "shards together, or use --output",
             kept);
    cli_warn(message);
    return STK_OK;
}

/* A job that starts meanwhile sees no half of it. A link or a device is written through. */
static stk_status replace_file(const char *path, const char *text, bool keeps_old)
{
    char partial[PATH_MAX + 32];
    struct stat info;

    if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return cli_write_file(path, text, strlen(text));
    snprintf(partial, sizeof partial, "%s.%d.partial", path, getpid());
    stk_status status = cli_write_file(partial, text, strlen(text));
    if (status == STK_OK && keeps_old && lists_others(path, text))
        status = keep_old(path);
    if (status == STK_OK && rename(partial, path) != 0)
        status = cli_fail_file("write", path);
    if (status != STK_OK)
        remove(partial);
    return status;
}

stk_status cli_write_manifest(stk_strings shards, const char *output, cli_manifest *manifest)
{
    const stk_options options = cli_engine_options();
    stk_manifest *made = &manifest->made;

    made->size = sizeof *made;
    const stk_status status = stk_make_manifest(&options, shards, made);
    cli_end_progress();
    STK_TRY(status);
    const char *usual = cli_is_address(made->path) ? strrchr(made->path, '/') + 1 : made->path;
    STK_TRY(replace_file(output ? output : usual, made->json, !output));
    manifest->file = output ? output : usual;
    return STK_OK;
}

void cli_free_manifest(const cli_manifest *manifest)
{
    stk_text_free(manifest->made.json);
    stk_text_free(manifest->made.path);
}

void cli_print_manifest(const cli_manifest *manifest)
{
    const stk_manifest *made = &manifest->made;

    printf("Counted %" PRId64 " sample%s in %" PRId64 " shard%s, and wrote ", made->samples,
           made->samples == 1 ? "" : "s", made->shards, made->shards == 1 ? "" : "s");
    cli_put_name(stdout, manifest->file);
    if (strcmp(manifest->file, made->path) != 0) {
        printf("\nFor readers to find it, %s it to ",
               cli_is_address(made->path) ? "upload" : "copy");
        cli_put_name(stdout, made->path);
    }
    putchar('\n');
}

json_t *cli_describe_manifest(const cli_manifest *manifest)
{
    const stk_manifest *made = &manifest->made;

    return json_pack("{so so sI sI sI}", "file", cli_json_text(manifest->file), "belongs_at",
                     cli_json_text(made->path), "shards", (json_int_t)made->shards, "samples",
                     (json_int_t)made->samples, "bytes", (json_int_t)made->bytes);
}
