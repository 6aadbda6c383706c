#include "formats/folder.h"

#include "base/error.h"
#include "storage/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

typedef enum { OTHER_ENTRY, FILE_ENTRY, FOLDER_ENTRY, BROKEN_LINK } entry_kind;

/* Folders that all link to each other have more paths than could be listed, though none is a loop.
 */
enum { MOST_LINKS = 8 };

/* The folders that lead to the current one. Meeting one of them again is a loop. */
typedef struct ancestor {
    dev_t device;
    ino_t inode;
    const struct ancestor *parent;
    int links; /* on the way from the root to this one */
} ancestor;

typedef struct {
    stk_name_filter class_filter, file_filter;
    stk_path_table *files;
    stk_path_table classes;
    stk_folder_findings *findings;
    int32_t label;
    stk_path path; /* of the entry at hand */
} walk;

typedef stk_status visitor(walk *w, const char *name, entry_kind kind, const ancestor *parent);

static const char *const any_name[] = {"*"};
static const stk_name_filter any_folder = {.patterns = {any_name, 1}};

static void note(stk_finding *finding, const stk_path *path)
{
    if (finding->count++ == 0)
        stpcpy(finding->example, path->listed);
}

/* An entry that cannot be looked at for another cause may be a folder full of samples. */
static stk_status find_kind(DIR *folder, const struct dirent *entry, const char *path,
                            entry_kind *kind)
{
    struct stat info = {.st_mode = (mode_t)DTTOIF(entry->d_type)};

    *kind = BROKEN_LINK;
    if ((entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) &&
        fstatat(dirfd(folder), entry->d_name, &info, 0) != 0)
        return stk_leads_nowhere(errno) ? STK_OK : stk_fail_errno("cannot look at \"%s\"", path);
    *kind = S_ISREG(info.st_mode) ? FILE_ENTRY : S_ISDIR(info.st_mode) ? FOLDER_ENTRY : OTHER_ENTRY;
    return STK_OK;
}

static stk_status visit_entries(walk *w, DIR *folder, visitor *visit, const ancestor *self)
{
    char *const path = w->path.full, *const end = strchr(path, '\0');

    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? stk_fail_errno("cannot list the folder \"%s\"", path) : STK_OK;
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        if ((size_t)(end - path) + 1 + strlen(name) >= sizeof w->path.full)
            return stk_fail(STK_ERROR_IO, "a path in \"%.400s...\" is longer than %d bytes", path,
                            PATH_MAX - 1);
        stpcpy(stpcpy(end, end[-1] == '/' ? "" : "/"), name);
        entry_kind kind = OTHER_ENTRY;
        STK_TRY(find_kind(folder, entry, path, &kind));
        STK_TRY(visit(w, name, kind, self));
        *end = '\0';
    }
}

static stk_status count_links(const walk *w, ancestor *self)
{
    struct stat info;

    if (fstatat(AT_FDCWD, w->path.full, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return stk_fail_errno("cannot list the folder \"%s\"", w->path.full);
    self->links = self->parent ? self->parent->links + S_ISLNK(info.st_mode) : 0;
    if (self->links <= MOST_LINKS)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "the path \"%s\" leads through more than %d links; do the folders link to each "
                    "other?",
                    w->path.full, MOST_LINKS);
}

/* Visits what is in the folder at `w->path`, unless that is its own ancestor. Fills in `self`. */
static stk_status visit_folder(walk *w, visitor *visit, ancestor *self)
{
    struct stat info;

    if (stat(w->path.full, &info) != 0)
        return stk_fail_errno("cannot list the folder \"%s\"", w->path.full);
    self->device = info.st_dev;
    self->inode = info.st_ino;
    for (const ancestor *above = self->parent; above; above = above->parent)
        if (above->device == self->device && above->inode == self->inode)
            return STK_OK;
    STK_TRY(count_links(w, self));

    DIR *folder = opendir(w->path.full);
    if (!folder)
        return stk_fail_errno("cannot list the folder \"%s\"", w->path.full);
    const stk_status status = visit_entries(w, folder, visit, self);
    closedir(folder);
    return status;
}

static stk_status visit_in_class(walk *w, const char *name, entry_kind kind, const ancestor *parent)
{
    if (kind == FOLDER_ENTRY && stk_filter_takes_folder(&any_folder, name))
        return visit_folder(w, visit_in_class, &(ancestor){.parent = parent});
    if (kind != FILE_ENTRY && kind != BROKEN_LINK)
        return STK_OK;
    /* A broken link that is named like a sample stays one, and fails when its turn comes. */
    if (stk_filter_takes_file(&w->file_filter, name))
        return stk_path_table_add(w->files, w->path.listed, w->label);
    note(kind == FILE_ENTRY ? &w->findings->other_files : &w->findings->broken_links, &w->path);
    return STK_OK;
}

static stk_status visit_in_root(walk *w, const char *name, entry_kind kind, const ancestor *parent)
{
    (void)parent;
    if (kind == FOLDER_ENTRY && stk_filter_takes_folder(&w->class_filter, name))
        return stk_path_table_add(&w->classes, name, 0);
    if (kind == FILE_ENTRY && stk_filter_takes_file(&w->file_filter, name))
        note(&w->findings->loose_files, &w->path);
    if (kind == BROKEN_LINK && stk_filter_takes_folder(&w->class_filter, name))
        note(&w->findings->broken_links, &w->path);
    return STK_OK;
}

static stk_status check_root(const char *root_path)
{
    if (strlen(root_path) >= PATH_MAX)
        return stk_fail(STK_ERROR_ARGUMENT, "the path \"%.400s...\" is longer than %d bytes",
                        root_path, PATH_MAX - 1);
    return STK_OK;
}

static stk_status list_classes(walk *w, const char *root_path)
{
    ancestor root = {0};

    STK_TRY(check_root(root_path));
    w->path.listed = stpcpy(w->path.full, root_path);
    STK_TRY(stk_path_table_init(&w->classes, root_path, strlen(root_path)));
    STK_TRY(visit_folder(w, visit_in_root, &root));
    stk_path_table_sort(&w->classes);
    w->findings->classes = w->classes.count;

    for (size_t label = 0; label < w->classes.count; label++) {
        const size_t before = w->files->count;
        w->label = (int32_t)label;
        stk_path_table_get(&w->classes, label, &w->path);
        STK_TRY(visit_folder(w, visit_in_class, &(ancestor){.parent = &root}));
        if (w->files->count == before)
            note(&w->findings->empty_classes, &w->path);
    }
    stk_path_table_sort(w->files);
    return STK_OK;
}

stk_status stk_list_classes(stk_path_table *table, stk_name_filter classes, stk_name_filter files,
                            stk_folder_findings *findings)
{
    walk w = {
        .class_filter = classes.patterns.count ? classes : any_folder,
        .file_filter = files,
        .files = table,
        .findings = findings,
    };

    *findings = (stk_folder_findings){0};
    const stk_status status = list_classes(&w, table->text);
    stk_path_table_free(&w.classes);
    return status;
}

stk_status stk_list_files(stk_path_table *table, stk_name_filter files,
                          stk_folder_findings *findings)
{
    walk w = {.file_filter = files, .files = table, .findings = findings};

    *findings = (stk_folder_findings){0};
    STK_TRY(check_root(table->text));
    w.path.listed = stpcpy(w.path.full, table->text);
    STK_TRY(visit_folder(&w, visit_in_class, &(ancestor){0}));
    stk_path_table_sort(table);
    return STK_OK;
}
