#include "formats/path_table.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

static stk_status store(stk_path_table *table, const char *string, size_t length)
{
    STK_TRY(STK_RESERVE(table->text, table->text_capacity, table->text_size + length + 1));
    *(char *)mempcpy(table->text + table->text_size, string, length) = '\0';
    table->text_size += length + 1;
    return STK_OK;
}

stk_status stk_path_table_init(stk_path_table *table, const char *root, size_t length)
{
    *table = (stk_path_table){0};
    STK_TRY(store(table, root, length));
    if (length == 0 || root[length - 1] == '/')
        return STK_OK;
    table->text_size = length; /* The slash replaces the terminator. */
    return store(table, "/", 1);
}

void stk_path_table_free(stk_path_table *table)
{
    stk_free(table->text);
    stk_free(table->entries);
    *table = (stk_path_table){0};
}

stk_status stk_path_table_follow(stk_path_table *table, const char *address)
{
    const char *query = stk_find_query(address);

    table->has_escapes = stk_is_web_address(address);
    table->query = table->text_size;
    return store(table, query, strlen(query));
}

const char *stk_path_table_query(const stk_path_table *table)
{
    return table->query ? table->text + table->query : "";
}

stk_status stk_path_table_init_like(stk_path_table *table, const stk_path_table *model)
{
    const char *query = stk_path_table_query(model);

    STK_TRY(stk_path_table_init(table, model->text, strlen(model->text)));
    table->has_escapes = model->has_escapes;
    table->query = table->text_size;
    return store(table, query, strlen(query));
}

void stk_path_table_drop_root(stk_path_table *table)
{
    table->text[0] = '\0';
}

static stk_status store_folder(stk_path_table *table, const char *folder, size_t length,
                               size_t *offset)
{
    if (table->count > 0) {
        *offset = table->entries[table->count - 1].folder;
        const char *previous = table->text + *offset;
        if (strncmp(previous, folder, length) == 0 && previous[length] == '\0')
            return STK_OK;
    }
    *offset = table->text_size;
    return store(table, folder, length);
}

static size_t length_under_root(const stk_path_table *table, const char *path)
{
    return strlen(table->text) + (table->has_escapes ? stk_escaped_length(path) : strlen(path)) +
           strlen(stk_path_table_query(table));
}

static stk_status add(stk_path_table *table, const char *path, stk_path_entry entry)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

    if ((entry.is_absolute ? strlen(path) : length_under_root(table, path)) >= PATH_MAX)
        return stk_fail(STK_ERROR_ARGUMENT, "the path \"%.200s%.200s...\" is longer than %d bytes",
                        entry.is_absolute ? "" : table->text, path, PATH_MAX - 1);
    STK_TRY(store_folder(table, path, (size_t)(name - path), &entry.folder));
    entry.name = table->text_size;
    STK_TRY(store(table, name, strlen(name)));
    STK_TRY(STK_RESERVE(table->entries, table->capacity, table->count + 1));
    table->entries[table->count++] = entry;
    return STK_OK;
}

stk_status stk_path_table_add(stk_path_table *table, const char *path, int32_t label)
{
    const bool is_absolute = *path == '/' || stk_scheme_length(path) > 0;

    if (!*path)
        return stk_fail(STK_ERROR_ARGUMENT, "the path is empty");
    return add(table, path, (stk_path_entry){.label = label, .is_absolute = is_absolute});
}

stk_status stk_path_table_add_relative(stk_path_table *table, const char *path, int32_t label)
{
    return add(table, path, (stk_path_entry){.label = label});
}

/* Leaves the final slashes out, so that "a/" comes before "a-1/". */
static int compare_folders(const char *a, const char *b)
{
    const size_t a_length = strlen(a), b_length = strlen(b), shorter = STK_MIN(a_length, b_length);
    const int order = shorter ? memcmp(a, b, shorter - 1) : 0;

    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_entries(const void *first, const void *second, void *context)
{
    const stk_path_entry *a = first, *b = second;
    const char *text = context;

    if (a->label != b->label)
        return a->label < b->label ? -1 : 1;
    const int order =
        a->folder == b->folder ? 0 : compare_folders(text + a->folder, text + b->folder);
    return order ? order : strcmp(text + a->name, text + b->name);
}

void stk_path_table_sort(stk_path_table *table)
{
    if (table->count > 1)
        qsort_r(table->entries, table->count, sizeof *table->entries, compare_entries, table->text);
}

/* Writes an entry's path by `copy`, which is like stpcpy(). */
static char *write_listed(const stk_path_table *table, const stk_path_entry *entry, char *to,
                          char *(*copy)(char *, const char *))
{
    return copy(copy(to, table->text + entry->folder), table->text + entry->name);
}

void stk_path_table_get(const stk_path_table *table, size_t index, stk_path *path)
{
    const stk_path_entry *entry = &table->entries[index];
    char *listed = stpcpy(path->full, entry->is_absolute ? "" : table->text);

    write_listed(table, entry, listed, stpcpy);
    path->listed = listed;
}

void stk_path_table_locate(const stk_path_table *table, size_t index, char name[PATH_MAX])
{
    const stk_path_entry *entry = &table->entries[index];

    if (entry->is_absolute) {
        write_listed(table, entry, name, stpcpy);
        return;
    }
    char *end = write_listed(table, entry, stpcpy(name, table->text),
                             table->has_escapes ? stk_escape_path : stpcpy);
    stpcpy(end, stk_path_table_query(table));
}

uint64_t stk_path_table_fingerprint(const stk_path_table *table)
{
    uint64_t hash = STK_EMPTY_HASH;
    char listed[PATH_MAX], identity[PATH_MAX];

    for (size_t i = 0; i < table->count; i++) {
        write_listed(table, &table->entries[i], listed, stpcpy);
        hash = stk_hash_text(hash, stk_address_identity(listed, identity));
        hash = stk_hash_number(hash, table->entries[i].label);
    }
    return hash;
}
