#include "formats/zip/top_folder.h"

#include "base/arith.h"

#include <string.h>

/* What the top folder holds. */
typedef struct {
    stk_name_filter filter;
    size_t samples, folders;
    char folder[PATH_MAX]; /* the last */
} contents;

static stk_status count_entry(void *context, const char *name, stk_file_kind kind)
{
    const stk_name_filter visible = {.patterns = {STK_WORDS("*"), 1}};
    contents *c = context;

    if (kind != STK_FILE_FOLDER) {
        c->samples += stk_filter_takes_file(&c->filter, name);
    } else if (stk_filter_takes_folder(&visible, name)) {
        c->folders++;
        stpcpy(c->folder, name);
    }
    return STK_OK;
}

/* Finds nothing if the user has named a folder in the archive. */
static stk_status look(const stk_zip_mount *mount, stk_name_filter files, contents *c)
{
    *c = (contents){.filter = files};
    if (!mount || strlen(mount->path) > mount->prefix + 1)
        return STK_OK;
    return mount->storage.list(mount->storage.context, mount->path, count_entry, c);
}

/* Gives where to end `top` in order to leave again. A listing has shown that the name fits. */
static char *enter(stk_zip_mount *mount, const char *folder)
{
    char *end = strchr(mount->top, '\0');

    stpcpy(stpcpy(end, folder), "/");
    return end;
}

/* In the top folder, at any depth. */
static size_t count_samples(const stk_zip_mount *mount, const stk_name_filter *files)
{
    const stk_zip_archive *archive = &mount->archive;
    size_t count = 0;

    for (size_t at = stk_zip_lower_bound(archive, mount->top);
         stk_zip_starts_with(archive, at, mount->top); at++)
        count += stk_filter_takes_file(files, strrchr(stk_zip_name(archive, at), '/') + 1);
    return count;
}

static bool is_among(const char *name, stk_strings names)
{
    for (int64_t i = 0; i < names.count; i++)
        if (strcmp(names.at[i], name) == 0)
            return true;
    return false;
}

stk_status stk_zip_find_classes(stk_zip_mount *mount, stk_name_filter classes,
                                stk_name_filter files)
{
    contents c;

    STK_TRY(look(mount, files, &c));
    while (c.folders == 1 && !is_among(c.folder, classes.patterns)) {
        char *way_back = enter(mount, c.folder);
        STK_TRY(look(mount, files, &c));
        if (c.folders == 0 || 2 * c.samples > count_samples(mount, &files)) {
            *way_back = '\0';
            break;
        }
    }
    return STK_OK;
}

stk_status stk_zip_find_files(stk_zip_mount *mount, stk_name_filter files)
{
    contents c;

    STK_TRY(look(mount, files, &c));
    if (c.folders == 1 && c.samples == 0)
        enter(mount, c.folder);
    return STK_OK;
}

static bool has_any(const stk_zip_mount *mount, const stk_path_table *paths)
{
    enum { TRIED = 100 };
    stk_path path;

    for (size_t i = 0; i < STK_MIN(paths->count, TRIED); i++) {
        stk_path_table_get(paths, i, &path);
        if (stk_zip_find_file(mount, path.full))
            return true;
    }
    return false;
}

stk_status stk_zip_find_listed(stk_zip_mount *mount, const stk_path_table *paths)
{
    contents c;

    while (!has_any(mount, paths)) {
        STK_TRY(look(mount, (stk_name_filter){0}, &c));
        if (c.folders != 1) {
            mount->top[0] = '\0';
            break;
        }
        enter(mount, c.folder);
    }
    return STK_OK;
}
