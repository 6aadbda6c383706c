/* Most archives have all their files in one folder, as `zip -r train.zip train` leaves them. When a
 * reader's root is the archive itself, these make that folder stand for it, if that is what is
 * meant. The first two accept NULL. */
#ifndef STK_FORMATS_ZIP_TOP_FOLDER_H
#define STK_FORMATS_ZIP_TOP_FOLDER_H

#include "formats/name_filter.h"
#include "formats/path_table.h"
#include "formats/zip/mount.h"

/* Enters the only folder for as long as it is no class: `classes` does not name it, and most of
 * its samples lie in its own folders. */
stk_status stk_zip_find_classes(stk_zip_mount *mount, stk_name_filter classes,
                                stk_name_filter files);
/* Enters it if no sample lies beside it. */
stk_status stk_zip_find_files(stk_zip_mount *mount, stk_name_filter files);
/* Enters it for as long as none of the first paths is found. */
stk_status stk_zip_find_listed(stk_zip_mount *mount, const stk_path_table *paths);

#endif
