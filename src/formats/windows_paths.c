#include "formats/windows_paths.h"

#include "base/address.h"
#include "base/error.h"

#include <ctype.h>
#include <string.h>

enum { MOST_LOOKS = 4 };

bool stk_is_windows_absolute(const char *path)
{
    return path[0] == '\\' || (isalpha((unsigned char)path[0]) && path[1] == ':' &&
                               (path[2] == '\\' || path[2] == '/'));
}

static bool is_convertible(const stk_path_table *table, size_t index)
{
    stk_path path;

    stk_path_table_get(table, index, &path);
    return strchr(path.listed, '\\') && !stk_is_windows_absolute(path.listed) &&
           !*stk_find_query(path.listed);
}

/* Zip archives and object stores would not find "./a" or "a//b". */
static void convert(char *text)
{
    const char *from = strncmp(text, ".\\", 2) == 0 ? text + 1 + strspn(text + 1, "\\") : text;

    for (; *from; from++)
        if (*from != '\\')
            *text++ = *from;
        else if (from[1] != '\\')
            *text++ = '/';
    *text = '\0';
}

stk_status stk_convert_windows_paths(stk_path_table *table, const stk_storage *storage)
{
    char name[PATH_MAX];
    int looks = 0;

    if (!memchr(table->text, '\\', table->text_size))
        return STK_OK;
    for (size_t i = 0; i < table->count && looks < MOST_LOOKS; i++) {
        if (!is_convertible(table, i))
            continue;
        looks++;
        stk_path_table_locate(table, i, name);
        const stk_status status = storage->stat(storage->context, name, &(stk_file_info){0});
        if (status == STK_OK || !stk_is_out_of_reach())
            return status;
    }
    for (size_t i = 0; i < table->count; i++)
        if (is_convertible(table, i)) {
            convert(table->text + table->entries[i].folder);
            convert(table->text + table->entries[i].name);
        }
    return STK_OK;
}
