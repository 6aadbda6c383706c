#include "storage/local.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    const char *name;
} local_file;

/* Gives the path for the system. Errors go on using the name, as the user wrote it. */
static const char *resolve(const char *base, const char *name, char path[2 * PATH_MAX])
{
    if (!base || name[0] == '/' || name[0] == '\0' || strnlen(name, PATH_MAX) == PATH_MAX)
        return name;
    stpcpy(stpcpy(stpcpy(path, base), "/"), name);
    return path;
}

static stk_file_kind kind_of(mode_t mode)
{
    return S_ISREG(mode) ? STK_FILE_REGULAR : S_ISDIR(mode) ? STK_FILE_FOLDER : STK_FILE_OTHER;
}

static void describe(const struct stat *found, stk_file_info *info)
{
    const uint64_t of_size = stk_hash_number(STK_EMPTY_HASH, found->st_size);

    info->kind = kind_of(found->st_mode);
    info->size = found->st_size;
    info->version = stk_hash_bytes(of_size, &found->st_mtim, sizeof found->st_mtim);
    info->volume = found->st_dev;
    info->id = found->st_ino;
}

static stk_status stat_local(void *base, const char *name, stk_file_info *info)
{
    char buffer[2 * PATH_MAX];
    const char *path = resolve(base, name, buffer);
    struct stat found;

    if (fstatat(AT_FDCWD, path, &found, AT_SYMLINK_NOFOLLOW) != 0 ||
        ((info->is_link = S_ISLNK(found.st_mode)) && stat(path, &found) != 0))
        return stk_fail_errno("cannot look at \"%s\"", name);
    describe(&found, info);
    return STK_OK;
}

/* Reading. */

static stk_status check_regular(const local_file *file, stk_file_info *info)
{
    struct stat found;

    if (fstat(file->descriptor, &found) != 0)
        return stk_fail_errno("cannot read \"%s\"", file->name);
    if (!S_ISREG(found.st_mode))
        return stk_fail(STK_ERROR_IO, "\"%s\" is a %s, not a regular file", file->name,
                        S_ISDIR(found.st_mode)    ? "folder"
                        : S_ISFIFO(found.st_mode) ? "pipe"
                                                  : "device");
    describe(&found, info);
    return STK_OK;
}

static void close_local(void *handle)
{
    local_file *file = handle;

    if (file->descriptor >= 0)
        close(file->descriptor);
    stk_free(file);
}

static stk_status open_local(void *base, const char *name, void **handle, stk_file_info *info)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    char buffer[2 * PATH_MAX];
    local_file *file = NULL;

    STK_TRY(STK_NEW(file, 1));
    *file = (local_file){(int)TEMP_FAILURE_RETRY(open(resolve(base, name, buffer), flags)), name};
    const stk_status status = file->descriptor < 0 ? stk_fail_errno("cannot open \"%s\"", name)
                                                   : check_regular(file, info);
    if (status == STK_OK)
        *handle = file;
    else
        close_local(file);
    return status;
}

stk_status stk_fail_short_read(const char *name, int64_t offset, int64_t expected_end)
{
    return stk_flag_error(stk_fail(STK_ERROR_IO,
                                   "\"%s\" is cut short: it has no data at offset %" PRId64
                                   ", and %" PRId64 " more bytes were expected",
                                   name, offset, expected_end - offset),
                          STK_TRUNCATED);
}

static stk_status read_local(void *handle, int64_t offset, void *to, int64_t bytes)
{
    const local_file *file = handle;

    for (int64_t done = 0, got = 0; done < bytes; done += got) {
        got = TEMP_FAILURE_RETRY(
            pread(file->descriptor, (char *)to + done, (size_t)(bytes - done), offset + done));
        if (got < 0)
            return stk_fail_errno("cannot read \"%s\"", file->name);
        if (got == 0)
            return stk_fail_short_read(file->name, offset + done, offset + bytes);
    }
    return STK_OK;
}

/* Listing. */

/* An entry that cannot be looked at for another cause may be a folder full of samples. */
static stk_status find_kind(DIR *folder, const char *name, const struct dirent *entry,
                            stk_file_kind *kind)
{
    struct stat found = {.st_mode = (mode_t)DTTOIF(entry->d_type)};

    *kind = STK_FILE_BROKEN_LINK;
    if ((entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) ||
        fstatat(dirfd(folder), entry->d_name, &found, 0) == 0) {
        *kind = kind_of(found.st_mode);
        return STK_OK;
    }
    const char *slash = name[strlen(name) - 1] == '/' ? "" : "/";
    const stk_status status =
        stk_fail_errno("cannot look at \"%s%s%s\"", name, slash, entry->d_name);
    return stk_is_out_of_reach() ? STK_OK : status;
}

static stk_status visit_entries(DIR *folder, const char *name, stk_entry_visitor *visit,
                                void *visitor)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? stk_fail_errno("cannot list the folder \"%s\"", name) : STK_OK;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        stk_file_kind kind = STK_FILE_OTHER;
        STK_TRY(find_kind(folder, name, entry, &kind));
        STK_TRY(visit(visitor, entry->d_name, kind));
    }
}

static stk_status list_local(void *base, const char *name, stk_entry_visitor *visit, void *visitor)
{
    char buffer[2 * PATH_MAX];
    DIR *folder = opendir(resolve(base, name, buffer));

    if (!folder)
        return stk_fail_errno("cannot list the folder \"%s\"", name);
    const stk_status status = visit_entries(folder, name, visit, visitor);
    closedir(folder);
    return status;
}

const stk_storage stk_local_storage = {
    .size = sizeof(stk_storage),
    .stat = stat_local,
    .open = open_local,
    .read = read_local,
    .close = close_local,
    .list = list_local,
};
