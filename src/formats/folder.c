#include "formats/folder.h"

#include "base/arith.h"
#include "base/error.h"
#include "os/tasks.h"
#include "storage/retry.h"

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

/* A storage with links is walked depth first. One without, where each call is likely to be a slow
 * request, has all folders of one depth listed at once. */
typedef struct {
    const stk_storage *storage;
    stk_name_filter class_filter, file_filter;
    bool has_links;
    stk_path_table level; /* the folders that are being listed at once */

    pthread_mutex_t lock; /* guards the rest, if there are no links */
    stk_path_table *files;
    stk_labels *labels;
    stk_path_table classes, next_level;
    stk_folder_findings *findings;
} walk;

/* Where one thread is. */
typedef struct {
    walk *walk;
    int32_t label;
    stk_path path; /* of the entry at hand; a folder's ends in a slash while it is being listed */
} cursor;

typedef stk_status visitor(cursor *c, const char *name, stk_file_kind kind, const ancestor *parent);

static const char *const any_name[] = {"*"};
static const stk_name_filter any_folder = {.patterns = {any_name, 1}};

static const char *const rare_files[] = {
    "*.jfif", "*.jpe",  "*.jif",  "*.jfi", "*.pjpeg", "*.pjp", "*.mpo",  "*.apng", "*.dib",
    "*.avif", "*.heic", "*.heif", "*.hif", "*.jxl",   "*.j2k", "*.jpf",  "*.jpx",  "*.tga",
    "*.mp3",  "*.opus", "*.oga",  "*.m4a", "*.aac",   "*.aif", "*.aiff", "*.sph",
};
const stk_strings stk_rare_patterns = {rare_files, STK_COUNT(rare_files)};

/* The example must not depend on the order of a listing. */
static void note(stk_finding *finding, const stk_path *path)
{
    if (finding->count++ == 0 || strcmp(path->listed, finding->example) < 0)
        stpcpy(finding->example, path->listed);
}

static void note_if_rare(stk_folder_findings *findings, const stk_path *path, const char *name)
{
    for (size_t i = 0; i < STK_COUNT(rare_files); i++)
        if (stk_filter_takes_file(&(stk_name_filter){.patterns = {&rare_files[i], 1}}, name)) {
            note(&findings->rare_files, path);
            findings->rare_endings |= UINT32_C(1) << i;
        }
}

static stk_status extend_path(cursor *c, char *end, const char *more)
{
    const char *path = c->path.full;

    if ((size_t)(end - path) + strlen(more) + strlen(stk_path_table_query(c->walk->files)) >=
        PATH_MAX)
        return stk_fail(STK_ERROR_IO, "a path in \"%.400s...\" is longer than %d bytes", path,
                        PATH_MAX - 1);
    stpcpy(end, more);
    return STK_OK;
}

/* One folder that is being listed. */
typedef struct {
    cursor *cursor;
    visitor *visit;
    const ancestor *self;
    char *end; /* of its path */
} listing;

static stk_status visit_entry(void *context, const char *name, stk_file_kind kind)
{
    const listing *l = context;
    walk *w = l->cursor->walk;

    STK_TRY(extend_path(l->cursor, l->end, name));
    if (w->has_links)
        return l->visit(l->cursor, name, kind, l->self);
    pthread_mutex_lock(&w->lock);
    const stk_status status = l->visit(l->cursor, name, kind, l->self);
    pthread_mutex_unlock(&w->lock);
    return status;
}

/* What storage calls the folder at hand. A key such as "a//b" lies in a folder with an empty name,
 * which needs its slash. */
static void name_folder(const cursor *c, char name[PATH_MAX])
{
    char *end = stpcpy(name, c->path.full);
    const bool drops_slash = *c->path.listed && end[-2] != '/';

    stpcpy(end - drops_slash, stk_path_table_query(c->walk->files));
}

static stk_status list_folder(cursor *c, visitor *visit, const ancestor *self)
{
    const stk_storage *storage = c->walk->storage;
    char name[PATH_MAX];

    name_folder(c, name);
    return storage->list(storage->context, name, visit_entry,
                         &(listing){c, visit, self, strchr(c->path.full, '\0')});
}

/* Fills in `self` for the folder at hand. */
static stk_status identify(const cursor *c, ancestor *self)
{
    const stk_storage *storage = c->walk->storage;
    stk_file_info info = {0};
    char name[PATH_MAX];

    name_folder(c, name);
    /* If there is no such folder, listing it says so better. */
    const stk_status looked = storage->stat(storage->context, name, &info);
    if (looked != STK_OK && !stk_is_out_of_reach())
        return looked;
    self->volume = info.volume;
    self->id = info.id;
    self->links = self->parent ? self->parent->links + info.is_link : 0;
    return STK_OK;
}

static bool is_loop(const ancestor *self)
{
    for (const ancestor *above = self->parent; above && self->id; above = above->parent)
        if (above->volume == self->volume && above->id == self->id)
            return true;
    return false;
}

static visitor visit_in_class;

/* Visits what is in the folder at hand, now or with the next level, unless it is its own ancestor.
 */
static stk_status enter_folder(cursor *c, const ancestor *parent)
{
    ancestor self = {.parent = parent};

    STK_TRY(extend_path(c, strchr(c->path.full, '\0'), "/"));
    if (!c->walk->has_links)
        return stk_path_table_add_relative(&c->walk->next_level, c->path.listed, c->label);
    STK_TRY(identify(c, &self));
    if (is_loop(&self))
        return STK_OK;
    if (self.links > MOST_LINKS)
        return stk_fail(STK_ERROR_DATA,
                        "the path \"%s\" leads through more than %d links; do the folders link to "
                        "each other?",
                        c->path.full, MOST_LINKS);
    return list_folder(c, visit_in_class, &self);
}

static stk_status visit_in_class(cursor *c, const char *name, stk_file_kind kind,
                                 const ancestor *parent)
{
    walk *w = c->walk;
    /* Only an object store lists these, and there they are names like any other. */
    const bool is_dots = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;

    if (kind == STK_FILE_FOLDER && (is_dots || stk_filter_takes_folder(&any_folder, name)))
        return enter_folder(c, parent);
    if (kind != STK_FILE_REGULAR && kind != STK_FILE_BROKEN_LINK)
        return STK_OK;
    /* A broken link that is named like a sample stays one, and fails when its turn comes. */
    if (stk_filter_takes_file(&w->file_filter, name))
        return stk_path_table_add_relative(w->files, c->path.listed, c->label);
    note_if_rare(w->findings, &c->path, name);
    note(kind == STK_FILE_REGULAR ? &w->findings->other_files : &w->findings->broken_links,
         &c->path);
    return STK_OK;
}

static stk_status visit_in_root(cursor *c, const char *name, stk_file_kind kind,
                                const ancestor *parent)
{
    walk *w = c->walk;

    (void)parent;
    if (kind == STK_FILE_FOLDER && stk_filter_takes_folder(&w->class_filter, name))
        return stk_path_table_add_relative(&w->classes, name, 0);
    if (kind == STK_FILE_REGULAR && stk_filter_takes_file(&w->file_filter, name))
        note(&w->findings->loose_files, &c->path);
    if (kind == STK_FILE_BROKEN_LINK && stk_filter_takes_folder(&w->class_filter, name))
        note(&w->findings->broken_links, &c->path);
    return STK_OK;
}

static stk_status list_in_level(void *context, size_t number, stk_task_control *control)
{
    walk *w = context;
    cursor c = {.walk = w, .label = w->level.entries[number].label};

    (void)control;
    stk_path_table_get(&w->level, number, &c.path);
    return list_folder(&c, visit_in_class, NULL);
}

static stk_status check_cancelled(void *context, double done)
{
    (void)done;
    return stk_check_cancelled(((const walk *)context)->storage);
}

static stk_status start_table(stk_path_table *table, const char *root)
{
    return stk_path_table_init(table, root, strlen(root));
}

static stk_status list_levels(walk *w)
{
    while (w->next_level.count > 0) {
        stk_path_table_free(&w->level);
        w->level = w->next_level;
        STK_TRY(start_table(&w->next_level, w->level.text));
        STK_TRY(stk_run_tasks(
            &(stk_tasks){w->level.count, STK_MAX_TASK_THREADS, w, list_in_level, check_cancelled}));
    }
    return STK_OK;
}

/* The files are sorted. */
static void find_empty_classes(const walk *w)
{
    const stk_path_entry *file = w->files->entries;
    size_t at = 0;
    stk_path path;

    for (size_t label = 0; label < w->classes.count; label++) {
        const size_t first = at;
        while (at < w->files->count && file[at].label == (int32_t)label)
            at++;
        stk_path_table_get(&w->classes, label, &path);
        if (at == first)
            note(&w->findings->empty_classes, &path);
    }
}

static stk_status walk_root(walk *w, visitor *visit)
{
    const char *root_path = w->files->text;
    cursor c = {.walk = w};
    ancestor root = {0};

    if (strlen(root_path) + strlen(stk_path_table_query(w->files)) >= PATH_MAX)
        return stk_fail(STK_ERROR_ARGUMENT, "the path \"%.400s...\" is longer than %d bytes",
                        root_path, PATH_MAX - 1);
    if (w->files->has_escapes)
        return stk_fail(
            STK_ERROR_ARGUMENT,
            "cannot list \"%s\": HTTP has no listing of folders, so give `file_list` or `files`%s",
            root_path, strcasestr(root_path, ".zip/") ? "; the zip archive was not found" : "");
    STK_TRY(start_table(&w->classes, root_path));
    STK_TRY(start_table(&w->next_level, root_path));
    c.path.listed = stpcpy(c.path.full, root_path);
    STK_TRY(identify(&c, &root));
    w->has_links = root.id != 0;
    STK_TRY(list_folder(&c, visit, &root));

    stk_path_table_sort(&w->classes);
    w->findings->classes = w->classes.count;
    for (size_t label = 0; label < w->classes.count; label++) {
        c.label = (int32_t)label;
        stk_path_table_get(&w->classes, label, &c.path);
        STK_TRY(stk_add_class(w->labels, c.path.listed));
        STK_TRY(enter_folder(&c, &root));
    }
    STK_TRY(list_levels(w));
    stk_path_table_sort(w->files);
    find_empty_classes(w);
    return STK_OK;
}

static stk_status run_walk(walk *w, visitor *visit)
{
    *w->findings = (stk_folder_findings){0};
    pthread_mutex_init(&w->lock, NULL);
    const stk_status status = walk_root(w, visit);
    pthread_mutex_destroy(&w->lock);
    stk_path_table_free(&w->classes);
    stk_path_table_free(&w->level);
    stk_path_table_free(&w->next_level);
    return status;
}

stk_status stk_list_classes(stk_path_table *table, stk_labels *labels, const stk_storage *storage,
                            stk_name_filter classes, stk_name_filter files,
                            stk_folder_findings *findings)
{
    walk w = {
        .storage = storage,
        .class_filter = classes.patterns.count ? classes : any_folder,
        .file_filter = files,
        .files = table,
        .labels = labels,
        .findings = findings,
    };

    return run_walk(&w, visit_in_root);
}

stk_status stk_list_files(stk_path_table *table, const stk_storage *storage, stk_name_filter files,
                          stk_folder_findings *findings)
{
    walk w = {.storage = storage, .file_filter = files, .files = table, .findings = findings};

    return run_walk(&w, visit_in_class);
}
