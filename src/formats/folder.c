#include "formats/folder.h"

#include "base/error.h"

#include <string.h>

/* Folders that all link to each other have more paths than could be listed, though none is a loop.
 */
enum { MOST_LINKS = 8 };

/* The folders that lead to the current one. Meeting one of them again is a loop. */
typedef struct ancestor {
    uint64_t volume, id;
    const struct ancestor *parent;
    int links; /* on the way from the root to this one */
} ancestor;

typedef struct {
    const stk_storage *storage;
    stk_name_filter class_filter, file_filter;
    stk_path_table *files;
    stk_path_table classes;
    stk_folder_findings *findings;
    int32_t label;
    stk_path path; /* of the entry at hand */
} walk;

typedef stk_status visitor(walk *w, const char *name, stk_file_kind kind, const ancestor *parent);

static const char *const any_name[] = {"*"};
static const stk_name_filter any_folder = {.patterns = {any_name, 1}};

static void note(stk_finding *finding, const stk_path *path)
{
    if (finding->count++ == 0)
        stpcpy(finding->example, path->listed);
}

/* One folder that is being listed. */
typedef struct {
    walk *walk;
    visitor *visit;
    const ancestor *self;
    char *end; /* of its path */
} listing;

static stk_status visit_entry(void *context, const char *name, stk_file_kind kind)
{
    const listing *l = context;
    const char *path = l->walk->path.full;

    if ((size_t)(l->end - path) + 1 + strlen(name) >= sizeof l->walk->path.full)
        return stk_fail(STK_ERROR_IO, "a path in \"%.400s...\" is longer than %d bytes", path,
                        PATH_MAX - 1);
    stpcpy(stpcpy(l->end, l->end[-1] == '/' ? "" : "/"), name);
    const stk_status status = l->visit(l->walk, name, kind, l->self);
    *l->end = '\0';
    return status;
}

static bool is_loop(const ancestor *self)
{
    for (const ancestor *above = self->parent; above && self->id; above = above->parent)
        if (above->volume == self->volume && above->id == self->id)
            return true;
    return false;
}

/* Visits what is in the folder at `w->path`, unless that is its own ancestor. Fills in `self`. */
static stk_status visit_folder(walk *w, visitor *visit, ancestor *self)
{
    const stk_storage *storage = w->storage;
    stk_file_info info = {0};
    char path[PATH_MAX]; /* The visitors change the walk's. */

    stpcpy(path, w->path.full);
    /* If there is no such folder, listing it says so better. */
    const stk_status looked = storage->stat(storage->context, path, &info);
    if (looked != STK_OK && !stk_is_out_of_reach())
        return looked;
    self->volume = info.volume;
    self->id = info.id;
    self->links = self->parent ? self->parent->links + info.is_link : 0;
    if (is_loop(self))
        return STK_OK;
    if (self->links > MOST_LINKS)
        return stk_fail(STK_ERROR_DATA,
                        "the path \"%s\" leads through more than %d links; do the folders link to "
                        "each other?",
                        path, MOST_LINKS);
    return storage->list(storage->context, path, visit_entry,
                         &(listing){w, visit, self, strchr(w->path.full, '\0')});
}

static stk_status visit_in_class(walk *w, const char *name, stk_file_kind kind,
                                 const ancestor *parent)
{
    if (kind == STK_FILE_FOLDER && stk_filter_takes_folder(&any_folder, name))
        return visit_folder(w, visit_in_class, &(ancestor){.parent = parent});
    if (kind != STK_FILE_REGULAR && kind != STK_FILE_BROKEN_LINK)
        return STK_OK;
    /* A broken link that is named like a sample stays one, and fails when its turn comes. */
    if (stk_filter_takes_file(&w->file_filter, name))
        return stk_path_table_add(w->files, w->path.listed, w->label);
    note(kind == STK_FILE_REGULAR ? &w->findings->other_files : &w->findings->broken_links,
         &w->path);
    return STK_OK;
}

static stk_status visit_in_root(walk *w, const char *name, stk_file_kind kind,
                                const ancestor *parent)
{
    (void)parent;
    if (kind == STK_FILE_FOLDER && stk_filter_takes_folder(&w->class_filter, name))
        return stk_path_table_add(&w->classes, name, 0);
    if (kind == STK_FILE_REGULAR && stk_filter_takes_file(&w->file_filter, name))
        note(&w->findings->loose_files, &w->path);
    if (kind == STK_FILE_BROKEN_LINK && stk_filter_takes_folder(&w->class_filter, name))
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

stk_status stk_list_classes(stk_path_table *table, const stk_storage *storage,
                            stk_name_filter classes, stk_name_filter files,
                            stk_folder_findings *findings)
{
    walk w = {
        .storage = storage,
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

stk_status stk_list_files(stk_path_table *table, const stk_storage *storage, stk_name_filter files,
                          stk_folder_findings *findings)
{
    walk w = {.storage = storage, .file_filter = files, .files = table, .findings = findings};

    *findings = (stk_folder_findings){0};
    STK_TRY(check_root(table->text));
    w.path.listed = stpcpy(w.path.full, table->text);
    STK_TRY(visit_folder(&w, visit_in_class, &(ancestor){0}));
    stk_path_table_sort(table);
    return STK_OK;
}
