#include "formats/parquet/paths.h"

#include "base/address.h"
#include "base/error.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENDING ".parquet"

/* One folder of a search. */
typedef struct {
    stk_paths *found;
    const stk_storage *storage;
    const char *folder;  /* empty, or ends in a slash */
    const char *pattern; /* for what lies in it */
} search;

static stk_status search_folder(const search *s);

/* Writers keep unfinished files and their own records under names that start with an underscore. */
static bool is_hidden(const char *name, const char *pattern)
{
    return (name[0] == '.' || name[0] == '_') && pattern[0] != name[0];
}

static bool matches_first_part(const char *pattern, const char *name)
{
    char part[PATH_MAX];

    snprintf(part, sizeof part, "%.*s", (int)strcspn(pattern, "/"), pattern);
    return !is_hidden(name, part) && fnmatch(part, name, 0) == 0;
}

static stk_status visit(void *context, const char *name, stk_file_kind kind)
{
    const search *s = context;
    const bool is_folder = kind == STK_FILE_FOLDER;
    const bool at_any_depth = strncmp(s->pattern, "**/", 3) == 0;
    const char *pattern = s->pattern + (at_any_depth ? 3 : 0), *slash = strchr(pattern, '/');
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s%s%s", s->folder, name, is_folder ? "/" : "") >= PATH_MAX)
        return stk_fail(STK_ERROR_IO, "the path \"%.200s...\" is too long", path);
    const bool matches = matches_first_part(pattern, name);
    if (!is_folder)
        return matches && !slash ? stk_paths_add(s->found, path) : STK_OK;
    if (matches)
        STK_TRY(search_folder(
            &(search){s->found, s->storage, path, slash && slash[1] ? slash + 1 : "**/*" ENDING}));
    if (at_any_depth && !is_hidden(name, "") && (slash || !matches))
        STK_TRY(search_folder(&(search){s->found, s->storage, path, s->pattern}));
    return STK_OK;
}

static stk_status search_folder(const search *s)
{
    return s->storage->list(s->storage->context, *s->folder ? s->folder : ".", visit, (void *)s);
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static stk_status add_matches(const search *s)
{
    const size_t before = s->found->count;

    STK_TRY(search_folder(s));
    if (s->found->count == before)
        return stk_fail(STK_ERROR_IO, "no file matches \"%s%s\"", s->folder, s->pattern);
    qsort((void *)(s->found->at + before), s->found->count - before, sizeof(char *), compare_paths);
    return STK_OK;
}

/* A request is too dear for each of many objects that are plainly files. */
static bool is_surely_file(const char *path)
{
    const char *ending = strrchr(path, '.');

    return stk_is_web_address(path) ||
           (stk_scheme_length(path) > 0 && !strchr(path, '*') && ending && !strcmp(ending, ENDING));
}

static stk_status add_path(stk_paths *paths, const stk_storage *storage, const char *path)
{
    const char *star = strchr(path, '*');
    const size_t length = strlen(path);
    stk_file_info info = {0};
    char folder[PATH_MAX + 1];

    if (is_surely_file(path) || length == 0 || length >= PATH_MAX)
        return stk_paths_add(paths, path);
    const stk_status status = storage->stat(storage->context, path, &info);
    if (status != STK_OK && star && stk_is_out_of_reach()) {
        const size_t fixed = stk_folder_length(path, (size_t)(star - path));
        snprintf(folder, sizeof folder, "%.*s", (int)fixed, path);
        return add_matches(&(search){paths, storage, folder, path + fixed});
    }
    STK_TRY(status);
    if (info.kind != STK_FILE_FOLDER)
        return stk_paths_add(paths, path);
    snprintf(folder, sizeof folder, "%s%s", path, path[length - 1] == '/' ? "" : "/");
    return add_matches(&(search){paths, storage, folder, "**/*" ENDING});
}

stk_status stk_find_parquet_files(stk_paths *paths, const stk_storage *storage,
                                  stk_strings patterns)
{
    stk_paths expanded = {0};
    stk_status status = stk_expand_braces(&expanded, storage, patterns);

    for (size_t i = 0; status == STK_OK && i < expanded.count; i++)
        status = add_path(paths, storage, expanded.at[i]);
    stk_paths_free(&expanded);
    return status;
}
