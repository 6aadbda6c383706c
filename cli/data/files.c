#include "data/files.h"

#include "terminal/output.h"
#include "terminal/waiting.h"

#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static stk_status open_storage(const stk_storage **storage)
{
    const stk_options options = cli_engine_options();

    return stk_storage_create(&options, storage);
}

bool cli_is_address(const char *name)
{
    const char *mark = strstr(name, "://");

    return mark && mark > name && mark + 1 == strchr(name, '/') && access(name, F_OK) != 0;
}

stk_status cli_look_up(const char *name, stk_file_info *info)
{
    const stk_storage *storage = NULL;

    STK_TRY(open_storage(&storage));
    const stk_status status = storage->stat(storage->context, name, info);
    stk_storage_destroy(storage);
    return status;
}

bool cli_is_named(const char *name, const char *pattern)
{
    char plain[PATH_MAX];

    snprintf(plain, sizeof plain, "%s", name);
    stk_hide_secrets(plain);
    return fnmatch(pattern, plain, FNM_CASEFOLD) == 0;
}

static stk_status read_content(const stk_file *file, int64_t most, char **data, size_t *bytes)
{
    *bytes = (size_t)(file->size < most ? file->size : most);
    *data = malloc(*bytes + 1);
    return *data ? stk_file_read(file, 0, *data, (int64_t)*bytes) : cli_out_of_memory();
}

static stk_status read_file(const char *name, int64_t most, bool whole, char **data, size_t *bytes)
{
    const stk_storage *storage = NULL;
    stk_file file;

    STK_TRY(open_storage(&storage));
    stk_status status = stk_file_open(&file, storage, name);
    if (status == STK_OK) {
        status = whole && file.size > most
                     ? stk_fail(STK_ERROR_DATA, "'%s' is too large", file.path)
                     : read_content(&file, most, data, bytes);
        stk_file_close(&file);
    }
    stk_storage_destroy(storage);
    return status;
}

stk_status cli_read_file(const char *name, int64_t most, char **data, size_t *bytes)
{
    return read_file(name, most, true, data, bytes);
}

stk_status cli_read_start(const char *name, int64_t most, char **data, size_t *bytes)
{
    return read_file(name, most, false, data, bytes);
}

/* Lists of names. */

static stk_status add_joined(cli_names *names, const char *folder, const char *name)
{
    const char *slash = *folder && strchr(folder, '\0')[-1] != '/' ? "/" : "";

    if (names->count == names->capacity) {
        const int64_t capacity = 2 * names->capacity + 16;
        char **grown = (char **)realloc((void *)names->at, (size_t)capacity * sizeof *grown);
        if (!grown)
            return cli_out_of_memory();
        names->at = grown;
        names->capacity = capacity;
    }
    if (asprintf(&names->at[names->count], "%s%s%s", folder, slash, name) < 0)
        return cli_out_of_memory();
    names->count++;
    return STK_OK;
}

stk_status cli_add_name(cli_names *names, const char *name)
{
    return add_joined(names, "", name);
}

void cli_free_names(cli_names *names)
{
    for (int64_t i = 0; i < names->count; i++)
        free(names->at[i]);
    free((void *)names->at);
    *names = (cli_names){0};
}

typedef struct {
    const char *folder, *pattern;
    cli_names *names;
} listing;

static stk_status add_entry(void *context, const char *name, stk_file_kind kind)
{
    const listing *l = context;

    if (fnmatch(l->pattern, name, FNM_PERIOD | FNM_NOESCAPE) != 0)
        return STK_OK;
    l->names->skipped_folders |= kind == STK_FILE_FOLDER;
    return kind == STK_FILE_FOLDER ? STK_OK : add_joined(l->names, l->folder, name);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static stk_status list_matches(const char *folder, const char *pattern, cli_names *names)
{
    const int64_t first = names->count;
    const stk_storage *storage = NULL;

    STK_TRY(open_storage(&storage));
    const stk_status status =
        storage->list(storage->context, folder, add_entry, &(listing){folder, pattern, names});
    stk_storage_destroy(storage);
    if (names->count > first)
        qsort((void *)(names->at + first), (size_t)(names->count - first), sizeof *names->at,
              compare_names);
    return status;
}

stk_status cli_list_folder(const char *folder, cli_names *names)
{
    return list_matches(folder, "*", names);
}

static stk_status match_objects(const char *pattern, cli_names *names)
{
    const char *last = strrchr(pattern, '/') + 1;
    const int64_t before = names->count;
    char folder[PATH_MAX];

    snprintf(folder, sizeof folder, "%.*s", (int)(last - pattern), pattern);
    if (strchr(last, '*') && cli_is_named(pattern, "*[*]*"))
        STK_TRY(list_matches(folder, last, names));
    return names->count > before ? STK_OK : cli_add_name(names, pattern);
}

stk_status cli_match_files(const char *pattern, cli_names *names)
{
    stk_status status = STK_OK;
    glob_t found;

    if (cli_is_address(pattern))
        return match_objects(pattern, names);
    if (access(pattern, F_OK) == 0)
        return cli_add_name(names, pattern);
    if (glob(pattern, GLOB_NOCHECK | GLOB_NOESCAPE, NULL, &found) != 0)
        return cli_out_of_memory();
    for (size_t i = 0; i < found.gl_pathc && status == STK_OK; i++)
        status = cli_add_name(names, found.gl_pathv[i]);
    globfree(&found);
    return status;
}
