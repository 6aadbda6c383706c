#include "formats/list_root.h"

#include "base/address.h"
#include "base/error.h"

#include <string.h>

enum { MOST_LOOKS = 32 };

/* For each place, a file that is found only from there, or nothing. */
typedef struct {
    char in_folder[PATH_MAX], in_working_directory[PATH_MAX];
} findings;

static stk_status look_at(const stk_storage *storage, const char *name, stk_file_info *info,
                          bool *exists)
{
    const stk_status status = storage->stat(storage->context, name, info);

    *exists = status == STK_OK;
    return *exists || stk_is_out_of_reach() ? STK_OK : status;
}

static stk_status look_in_both(const stk_storage *storage, const stk_path *path, findings *found)
{
    stk_file_info full = {0}, listed = {0};
    bool has_full = false, has_listed = false;

    STK_TRY(look_at(storage, path->full, &full, &has_full));
    STK_TRY(look_at(storage, path->listed, &listed, &has_listed));
    if (has_full && has_listed && full.volume == listed.volume && full.id == listed.id)
        return STK_OK;
    if (has_full)
        stpcpy(found->in_folder, path->full);
    if (has_listed)
        stpcpy(found->in_working_directory, path->listed);
    return STK_OK;
}

stk_status stk_choose_list_root(stk_path_table *table, const stk_storage *storage)
{
    findings found = {0};
    stk_path path;

    if (!*table->text || stk_scheme_length(table->text))
        return STK_OK;
    for (size_t i = 0; i < table->count; i++) {
        if (table->entries[i].is_absolute)
            continue;
        stk_path_table_get(table, i, &path);
        STK_TRY(look_in_both(storage, &path, &found));
        i += table->count / MOST_LOOKS;
    }
    if (*found.in_folder && *found.in_working_directory)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "its paths may start from its folder, as \"%s\" does, or from the working "
                        "directory, as \"%s\" does; pass file_root=\"%s\" or file_root=\".\"",
                        found.in_folder, found.in_working_directory, table->text);
    if (*found.in_working_directory)
        stk_path_table_drop_root(table);
    return STK_OK;
}
