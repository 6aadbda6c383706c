#include "formats/zip/mount.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"
#include "storage/local.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool is_inside(const stk_zip_mount *mount, const char *name)
{
    return strncmp(name, mount->path, mount->prefix) == 0 && strchr("/", name[mount->prefix]);
}

/* Gives what the archive calls it, or false if it cannot be there. */
static bool find_key(const stk_zip_mount *mount, const char *name, const char *suffix,
                     char key[PATH_MAX])
{
    return is_inside(mount, name) &&
           snprintf(key, PATH_MAX, "%s%s%s", mount->top, name + mount->prefix, suffix) < PATH_MAX &&
           stk_zip_tidy_path(key);
}

const stk_zip_member *stk_zip_find_file(const stk_zip_mount *mount, const char *name)
{
    const stk_zip_archive *archive = &mount->archive;
    char key[PATH_MAX];

    if (!find_key(mount, name, "", key))
        return NULL;
    const size_t at = stk_zip_lower_bound(archive, key);
    return at < archive->count && strcmp(stk_zip_name(archive, at), key) == 0
               ? &archive->members[at]
               : NULL;
}

/* A folder need not have an entry of its own. */
static bool find_folder(const stk_zip_mount *mount, const char *name, char key[PATH_MAX])
{
    return find_key(mount, name, "/", key) &&
           (!*key ||
            stk_zip_starts_with(&mount->archive, stk_zip_lower_bound(&mount->archive, key), key));
}

static stk_status fail_missing(const char *action, const char *name)
{
    errno = ENOENT;
    return stk_fail_errno("cannot %s \"%s\"", action, name);
}

static stk_status stat_mounted(void *context, const char *name, stk_file_info *info)
{
    const stk_zip_mount *mount = context;
    const stk_zip_member *member = stk_zip_find_file(mount, name);
    char key[PATH_MAX];

    if (!is_inside(mount, name))
        return mount->outer->stat(mount->outer->context, name, info);
    if (find_folder(mount, name, key))
        *info = (stk_file_info){.kind = STK_FILE_FOLDER, .id = stk_hash_text(STK_EMPTY_HASH, key)};
    else if (member)
        *info =
            (stk_file_info){.kind = STK_FILE_REGULAR, .size = member->size, .version = member->crc};
    else
        return fail_missing("look at", name);
    return STK_OK;
}

static stk_status list_mounted(void *context, const char *name, stk_entry_visitor *visit,
                               void *visitor)
{
    const stk_zip_mount *mount = context;
    const stk_zip_archive *archive = &mount->archive;
    char key[PATH_MAX], child[PATH_MAX];

    if (!is_inside(mount, name))
        return mount->outer->list(mount->outer->context, name, visit, visitor);
    if (!find_folder(mount, name, key))
        return fail_missing("list the folder", name);
    const size_t start = strlen(key);
    for (size_t at = stk_zip_lower_bound(archive, key); stk_zip_starts_with(archive, at, key);) {
        const char *path = stk_zip_name(archive, at), *slash = strchr(path + start, '/');
        if (!slash) {
            const bool is_link = archive->members[at++].is_link;
            if (path[start])
                STK_TRY(visit(visitor, path + start,
                              is_link ? STK_FILE_BROKEN_LINK : STK_FILE_REGULAR));
            continue;
        }
        if (slash + 1 - path >= PATH_MAX)
            return stk_fail(STK_ERROR_DATA, "a path in \"%s\" is longer than %d bytes", name,
                            PATH_MAX - 1);
        char *end = mempcpy(child, path, (size_t)(slash - path));
        *end = '\0';
        STK_TRY(visit(visitor, child + start, STK_FILE_FOLDER));
        stpcpy(end, (const char[]){'/' + 1, '\0'}); /* comes after all that is in it */
        at = stk_zip_lower_bound(archive, child);
    }
    return STK_OK;
}

/* Reading. */

typedef struct {
    const stk_zip_mount *mount;
    const stk_zip_member *member; /* or NULL, if it is `outside` */
    uint8_t *content;             /* once a part has been read */
    stk_file outside;
} mounted_file;

static stk_status open_file(mounted_file *file, const char *name, stk_file_info *info)
{
    const stk_zip_mount *mount = file->mount;

    if (!is_inside(mount, name)) {
        STK_TRY(stk_file_open(&file->outside, mount->outer, name));
        info->size = file->outside.size;
        return STK_OK;
    }
    if (!(file->member = stk_zip_find_file(mount, name)))
        return fail_missing("open", name);
    info->size = file->member->size;
    info->version = file->member->crc;
    return stk_zip_check_member(&mount->archive, file->member);
}

static stk_status open_mounted(void *mount, const char *name, void **handle, stk_file_info *info)
{
    mounted_file *file = NULL;

    STK_TRY(STK_NEW(file, 1));
    file->mount = mount;
    const stk_status status = open_file(file, name, info);
    if (status == STK_OK)
        *handle = file;
    else
        stk_free(file);
    return status;
}

static stk_status unpack(const stk_zip_mount *mount, const stk_zip_member *member, void *to)
{
    uint8_t *stored = stk_aligned_alloc((size_t)(member->end - member->begin));

    if (!stored)
        return STK_ERROR_MEMORY;
    stk_status status = stk_runs_read(mount->runs, member->begin, member->end, stored);
    if (status == STK_OK)
        status = stk_zip_unpack(&mount->archive, member, stored, to);
    stk_free(stored);
    return status;
}

static stk_status keep_content(mounted_file *file)
{
    uint8_t *content = stk_aligned_alloc((size_t)file->member->size);
    const stk_status status =
        content ? unpack(file->mount, file->member, content) : STK_ERROR_MEMORY;

    if (status == STK_OK)
        file->content = content;
    else
        stk_free(content);
    return status;
}

/* The checksum is of the whole member, so all of it is unpacked for any part. */
static stk_status read_mounted(void *handle, int64_t offset, void *to, int64_t bytes)
{
    mounted_file *file = handle;

    if (!file->member)
        return stk_file_read(&file->outside, offset, to, bytes);
    if (offset + bytes > file->member->size)
        return stk_fail_short_read(file->mount->archive.names + file->member->name,
                                   file->member->size, offset + bytes);
    if (!file->content && bytes == file->member->size)
        return unpack(file->mount, file->member, to);
    if (!file->content)
        STK_TRY(keep_content(file));
    memcpy(to, file->content + offset, (size_t)bytes);
    return STK_OK;
}

static void close_mounted(void *handle)
{
    mounted_file *file = handle;

    if (!file->member)
        stk_file_close(&file->outside);
    stk_free(file->content);
    stk_free(file);
}

/* Mounting. */

/* Gives how much of the path names an archive, or 0, and that archive's address. */
static stk_status find_archive(const stk_storage *storage, const char *path, bool is_folder,
                               size_t *prefix, char address[PATH_MAX])
{
    const size_t scheme = stk_scheme_length(path);
    const char *query = stk_find_query(path);
    const char *at =
        scheme ? strchrnul(path + scheme, '/') : path; /* A host may end in .zip too. */

    *prefix = 0;
    while ((at = strcasestr(at, ".zip")) && (at += 4) <= query) {
        stk_file_info info = {0};
        if (at < query ? *at != '/' : !is_folder)
            continue;
        stpcpy(mempcpy(address, path, (size_t)(at - path)), query);
        const stk_status status = storage->stat(storage->context, address, &info);
        if (status == STK_OK && info.kind == STK_FILE_REGULAR) {
            *prefix = (size_t)(at - path);
            break;
        }
        if (status != STK_OK && !stk_is_out_of_reach())
            return status;
    }
    return STK_OK;
}

static stk_status open_archive(stk_zip_mount *mount)
{
    stk_file file;

    STK_TRY(stk_file_open(&file, mount->outer, mount->address));
    const stk_status status = stk_zip_read_directory(&file, &mount->archive);
    stk_file_close(&file);
    STK_TRY(status);
    mount->container = (stk_container){.path = mount->address, .size = file.size};
    return stk_runs_create(mount->outer, &mount->container, &mount->runs);
}

static stk_status mount_path(const stk_storage *storage, const char *path, bool is_folder,
                             stk_zip_mount **made)
{
    char address[PATH_MAX];
    size_t prefix = 0;

    *made = NULL;
    if (strlen(path) < PATH_MAX)
        STK_TRY(find_archive(storage, path, is_folder, &prefix, address));
    if (prefix == 0)
        return STK_OK;
    STK_TRY(STK_NEW(*made, 1));
    stk_zip_mount *mount = *made;
    mount->storage = (stk_storage){.size = sizeof(stk_storage),
                                   .context = mount,
                                   .stat = stat_mounted,
                                   .open = open_mounted,
                                   .read = read_mounted,
                                   .close = close_mounted,
                                   .list = list_mounted};
    mount->outer = storage;
    mount->prefix = prefix;
    stpcpy(mount->address, address);
    memcpy(mount->path, path, (size_t)(stk_find_query(path) - path));
    if (stk_is_web_address(path))
        stk_unescape_path(mount->path + prefix);
    return open_archive(mount);
}

stk_status stk_zip_mount_folder(const stk_storage *storage, const char *path, stk_zip_mount **mount)
{
    return mount_path(storage, path, true, mount);
}

stk_status stk_zip_mount_file(const stk_storage *storage, const char *path, stk_zip_mount **mount)
{
    return mount_path(storage, path, false, mount);
}

void stk_zip_unmount(stk_zip_mount *mount)
{
    if (!mount)
        return;
    stk_runs_destroy(mount->runs);
    stk_zip_free(&mount->archive);
    stk_free(mount);
}
