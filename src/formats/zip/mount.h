/* A zip archive as the folder that it would unpack to: a storage in which "train.zip/cats/1.jpg" is
 * a file. It passes all other names on. */
#ifndef STK_FORMATS_ZIP_MOUNT_H
#define STK_FORMATS_ZIP_MOUNT_H

#include "formats/zip/archive.h"
#include "storage/runs.h"

#include <limits.h>

typedef struct stk_zip_mount {
    stk_storage storage;
    const stk_storage *outer;
    char address[PATH_MAX]; /* of the archive */
    /* What was mounted, as `storage` calls it: with no query, and no escapes after the archive. */
    char path[PATH_MAX];
    size_t prefix;      /* how much of that names the archive */
    char top[PATH_MAX]; /* the folder that stands for the archive: empty, or ending in a slash */
    stk_zip_archive archive;
    stk_container container;
    stk_runs *runs;
} stk_zip_mount;

/* If the path leads into a file named *.zip, these open that, and otherwise give NULL. A folder may
 * be the archive itself. `storage` is that of stk_node_storage(). Unmount after a failure too. */
stk_status stk_zip_mount_folder(const stk_storage *storage, const char *path,
                                stk_zip_mount **mount);
stk_status stk_zip_mount_file(const stk_storage *storage, const char *path, stk_zip_mount **mount);
void stk_zip_unmount(stk_zip_mount *mount); /* accepts NULL */

/* NULL if the archive has no file of that name. */
const stk_zip_member *stk_zip_find_file(const stk_zip_mount *mount, const char *name);

#endif
