/* The registry is a list of libraries that is only appended to, by compare-and-swap. So it has no
 * lock that a plug-in's constructor could run into, or that fork() could leave held. */
#include "api/plugins.h"

#include "api/descriptor.h"
#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/sized.h"
#include "media/backend.h"
#include "plan/options.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/pass.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    stk_plugin_entry entry;
    union {
        stk_op op;
        struct stk_stream_pass pass;
        stk_storage storage;
        stk_media_backend media;
    };
} item;

typedef struct library {
    _Atomic(struct library *) next;
    void *handle;
    char *path;
    item *items;
    int count;
} library;

static library registry; /* has nothing itself */

static const item *item_at(stk_plugin_kind kind, int index)
{
    for (const library *lib = registry.next; lib; lib = lib->next)
        for (int i = 0; i < lib->count; i++)
            if (lib->items[i].entry.kind == kind && index-- == 0)
                return &lib->items[i];
    return NULL;
}

const stk_op *stk_plugin_operator(int index)
{
    const item *found = item_at(STK_PLUGIN_OPERATOR, index);
    return found ? &found->op : NULL;
}

const struct stk_stream_pass *stk_plugin_pass(int index)
{
    const item *found = item_at(STK_PLUGIN_STREAM_PASS, index);
    return found ? &found->pass : NULL;
}

const stk_storage *stk_plugin_storage(int index)
{
    const item *found = item_at(STK_PLUGIN_STORAGE, index);
    return found ? &found->storage : NULL;
}

/* An operator's name and then its old names; NULL after them. */
static const char *name_at(const stk_op *op, int index)
{
    return index == 0 ? op->name : op->old_names ? op->old_names[index - 1] : NULL;
}

/* Whether they are the same, or one is a namespace of the other, as "random" of "random.beta". */
static bool names_clash(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (!*a && (!*b || *b == '.')) || (!*b && *a == '.');
}

static stk_status check_operators_apart(const stk_op *op, const stk_op *other, const char *owner)
{
    for (int i = 0; name_at(op, i); i++)
        for (int j = 0; name_at(other, j); j++)
            if (names_clash(name_at(op, i), name_at(other, j)))
                return stk_fail(STK_ERROR_NAME, "the name '%s' is in use: %s has an operator '%s'",
                                name_at(op, i), owner, name_at(other, j));
    return STK_OK;
}

static stk_status check_apart(const item *mine, const library *lib, int count)
{
    for (const item *other = lib->items; other < lib->items + count; other++) {
        if (other->entry.kind != mine->entry.kind)
            continue;
        if (mine->entry.kind == STK_PLUGIN_OPERATOR)
            STK_TRY(check_operators_apart(&mine->op, &other->op, lib->path));
        if (mine->entry.kind == STK_PLUGIN_STORAGE &&
            !strcmp(mine->storage.scheme, other->storage.scheme))
            return stk_fail(STK_ERROR_NAME, "the scheme '%s' is in use: %s has such a storage",
                            mine->storage.scheme, lib->path);
        if (mine->entry.kind == STK_PLUGIN_STREAM_PASS &&
            !strcmp(mine->pass.name, other->pass.name))
            return stk_fail(STK_ERROR_NAME, "the name '%s' is in use: %s has such a pass",
                            mine->pass.name, lib->path);
    }
    return STK_OK;
}

static stk_status read_operator(const stk_op *given, stk_op *op)
{
    /* These are Python's own, in `fn`. */
    const stk_op reserved = {.name = "python_function", .old_names = STK_WORDS("compose")};

    STK_TRY(stk_check_descriptor(given));
    stk_widen(op, sizeof *op, given);
    op->size = sizeof *op;
    for (int i = 0; name_at(op, i); i++)
        STK_TRY(stk_check_name(name_at(op, i), true));
    for (int i = 0; stk_built_in_operator(i); i++)
        STK_TRY(check_operators_apart(op, stk_built_in_operator(i), "Stoker"));
    return check_operators_apart(op, &reserved, "Stoker");
}

static stk_status read_storage(const stk_storage *given, stk_storage *storage)
{
    char prefix[64];

    STK_TRY(STK_CHECK_SIZE(stk_storage, given));
    stk_widen(storage, sizeof *storage, given);
    const bool has_files = storage->stat && storage->open && storage->read && storage->close;
    if (!storage->scheme || !(has_files || storage->request))
        return stk_fail(
            STK_ERROR_ARGUMENT,
            "a storage needs a scheme, stat, open, read and close; or a scheme and request");
    if (snprintf(prefix, sizeof prefix, "%s://", storage->scheme) != (int)stk_scheme_length(prefix))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'%s' cannot be a scheme: it must be a word in lower case, such as 's3'",
                        storage->scheme);
    return STK_OK;
}

static stk_status read_media_backend(const stk_media_backend *given, stk_media_backend *media)
{
    STK_TRY(STK_CHECK_SIZE(stk_media_backend, given));
    stk_widen(media, sizeof *media, given);
    if (!media->version || !media->index_video || !media->describe_video || !media->read_packets ||
        !media->decode || !media->close_decoder || !media->read_sound)
        return stk_fail(STK_ERROR_ARGUMENT, "a media backend needs a version and all functions");
    if (media->open_audio && (!media->read_audio || !media->close_audio))
        return stk_fail(STK_ERROR_ARGUMENT, "open_audio needs read_audio and close_audio");
    return STK_OK;
}

static stk_status read_item(item *it)
{
    if (it->entry.kind == STK_PLUGIN_MEDIA_BACKEND)
        return read_media_backend(it->entry.descriptor, &it->media);
    if (it->entry.kind == STK_PLUGIN_OPERATOR)
        return read_operator(it->entry.descriptor, &it->op);
    if (it->entry.kind == STK_PLUGIN_STORAGE)
        return read_storage(it->entry.descriptor, &it->storage);
    if (it->entry.kind == STK_PLUGIN_STREAM_PASS)
        return stk_read_pass(it->entry.descriptor, &it->pass);
    return stk_fail(STK_ERROR_ARGUMENT,
                    "it registers something of kind %d, which Stoker " STK_VERSION " does not know",
                    (int)it->entry.kind);
}

static int by_place(const void *a, const void *b)
{
    const stk_plugin_entry *left = &((const item *)a)->entry, *right = &((const item *)b)->entry;
    const int order = strcmp(left->file, right->file);
    return order ? order : (left->line > right->line) - (left->line < right->line);
}

static stk_status read_items(library *lib, const stk_plugin_manifest *manifest)
{
    if (manifest->abi_version != STK_ABI_VERSION)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "it has ABI version %llu, and Stoker " STK_VERSION " needs %d; rebuild it",
                        (unsigned long long)manifest->abi_version, STK_ABI_VERSION);
    if (manifest->begin == manifest->end)
        return stk_fail(STK_ERROR_ARGUMENT, "it registers nothing");
    STK_TRY(STK_NEW(lib->items, manifest->end - manifest->begin));
    for (const stk_plugin_entry *entry = manifest->begin; entry < manifest->end; entry++)
        lib->items[lib->count++].entry = *entry;
    qsort(lib->items, (size_t)lib->count, sizeof *lib->items, by_place);
    for (int i = 0; i < lib->count; i++) {
        STK_TRY(read_item(&lib->items[i]));
        STK_TRY(check_apart(&lib->items[i], lib, i));
    }
    return STK_OK;
}

/* dlsym() also looks in the libraries that this one needs, which may be plug-ins themselves. */
static const stk_plugin_manifest *own_manifest(void *handle)
{
    const void *symbol = dlsym(handle, "stk_plugin");
    struct link_map *own = NULL, *owner = NULL;
    Dl_info info;

    if (!symbol || dlinfo(handle, RTLD_DI_LINKMAP, (void *)&own) != 0 ||
        !dladdr1(symbol, &info, (void **)&owner, RTLD_DL_LINKMAP))
        return NULL;
    return own == owner ? symbol : NULL;
}

static stk_status open_library(library *lib, const char *path)
{
    struct stat info;

    /* With a whole path, dlopen() searches nowhere. */
    char *whole = realpath(path, NULL);
    if (!whole)
        return stk_fail_errno("it cannot be opened");
    lib->path = stk_strdup(whole);
    free(whole);
    if (!lib->path)
        return STK_ERROR_MEMORY;
    if (stat(lib->path, &info) != 0 || !S_ISREG(info.st_mode))
        return stk_fail(STK_ERROR_IO, "it is not a regular file");
    if (!(lib->handle = dlopen(lib->path, RTLD_NOW | RTLD_LOCAL)))
        return stk_fail(STK_ERROR_IO, "%s", dlerror());
    const stk_plugin_manifest *manifest = own_manifest(lib->handle);
    if (!manifest)
        return stk_fail(STK_ERROR_ARGUMENT, "it is no plug-in: it does not export 'stk_plugin'");
    return read_items(lib, manifest);
}

/* Walks to the end of the list, which other threads may be moving, and checks all on the way. */
static stk_status append(library *lib, bool *appended)
{
    library *last = &registry, *next = NULL;

    while (!atomic_compare_exchange_strong(&last->next, &next, lib)) {
        if (next->handle == lib->handle)
            return STK_OK;
        for (int i = 0; i < lib->count; i++)
            STK_TRY(check_apart(&lib->items[i], next, next->count));
        last = next;
        next = NULL;
    }
    *appended = true;
    for (int i = 0; i < lib->count; i++)
        if (lib->items[i].entry.kind == STK_PLUGIN_MEDIA_BACKEND)
            stk_set_media_backend(&lib->items[i].media);
    return STK_OK;
}

stk_status stk_register_library(const char *path)
{
    library *lib = NULL;
    bool appended = false;

    STK_TRY(STK_NEW(lib, 1));
    stk_status status = open_library(lib, path);
    if (status == STK_OK)
        status = append(lib, &appended);
    if (appended)
        return STK_OK;
    if (lib->handle)
        dlclose(lib->handle);
    stk_free(lib->items);
    stk_free(lib->path);
    stk_free(lib);
    return stk_error_prefix(status, "cannot load the plug-in %s: ", path);
}
