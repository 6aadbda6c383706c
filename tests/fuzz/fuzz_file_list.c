/* Any bytes as a list of files. What is accepted gives the same samples in UTF-16, and when it is
 * written out as CSV. */
#include "base/alloc.h"
#include "base/compose.h"
#include "formats/file_list.h"
#include "scratch.h"
#include "storage/local.h"

#include <iconv.h>
#include <string.h>

enum { PATHS_ALONE = -1 }; /* in the place of a kind of label */

/* The caller frees the table, whatever the outcome. */
static bool read_list(int kind, const void *bytes, size_t size, stk_path_table *table)
{
    const char *path = write_scratch_file("list", bytes, size);
    stk_labels labels = {.kind = (stk_label_kind)kind};

    REQUIRE(stk_path_table_init(table, scratch, strlen(scratch)) == STK_OK);
    stk_status status = stk_read_file_list(table, kind == PATHS_ALONE ? NULL : &labels, NULL,
                                           &stk_local_storage, path);
    if (status == STK_OK && kind == STK_LABEL_NAME)
        status = stk_number_classes(&labels, (stk_strings){0}, table);
    stk_labels_free(&labels);
    if (status == STK_OK)
        return true;
    REQUIRE(strstr(stk_last_error(), path));
    return false;
}

static void require_same(int kind, const void *bytes, size_t size, const stk_path_table *expected)
{
    stk_path_table table;

    REQUIRE(read_list(kind, bytes, size, &table));
    REQUIRE(stk_path_table_fingerprint(&table) == stk_path_table_fingerprint(expected));
    stk_path_table_free(&table);
}

static void compare_with_utf16(int kind, const uint8_t *bytes, size_t size,
                               const stk_path_table *expected)
{
    const bool has_mark = size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0;
    iconv_t converter = iconv_open(has_mark ? "UTF-16BE" : "UTF-16", "UTF-8");
    size_t room = 2 * size + 2;
    char *wide = malloc(room), *from = (char *)bytes, *to = wide;

    if (!memchr(bytes, 0, size) && iconv(converter, &from, &size, &to, &room) == 0)
        require_same(kind, wide, (size_t)(to - wide), expected);
    free(wide);
    iconv_close(converter);
}

static stk_status write_csv(FILE *out, const void *context)
{
    const stk_path_table *table = context;
    stk_path path;

    fputs("label,path\n", out);
    for (size_t i = 0; i < table->count; i++) {
        stk_path_table_get(table, i, &path);
        fprintf(out, "%d,\"", table->entries[i].label);
        for (const char *at = path.listed; *at; at++)
            fprintf(out, *at == '"' ? "\"%c" : "%c", *at);
        fputs("\"\n", out);
    }
    return STK_OK;
}

static void check(int kind, const uint8_t *bytes, size_t size)
{
    stk_path_table table;
    char *csv = NULL;

    if (read_list(kind, bytes, size, &table)) {
        compare_with_utf16(kind, bytes, size, &table);
        REQUIRE(stk_compose(write_csv, &table, &csv) == STK_OK);
        if (kind == STK_LABEL_INTEGER)
            require_same(kind, csv, strlen(csv), &table);
    }
    stk_free(csv);
    stk_path_table_free(&table);
}

static void check_as_videos(stk_label_kind kind, const uint8_t *bytes, size_t size)
{
    const char *path = write_scratch_file("list", bytes, size);
    stk_labels labels = {.kind = kind};
    stk_time_ranges ranges = {0};
    stk_path_table table;

    REQUIRE(stk_path_table_init(&table, scratch, strlen(scratch)) == STK_OK);
    if (stk_read_file_list(&table, &labels, &ranges, &stk_local_storage, path) == STK_OK)
        REQUIRE(ranges.count == table.count);
    stk_free(ranges.at);
    stk_labels_free(&labels);
    stk_path_table_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static iconv_t loaded; /* Or each conversion would load the module anew. */

    if (!loaded)
        loaded = iconv_open("UTF-16", "UTF-8");
    for (int kind = PATHS_ALONE; kind <= STK_LABEL_FLOAT; kind++)
        check(kind, bytes, size);
    check_as_videos(STK_LABEL_INTEGER, bytes, size);
    check_as_videos(STK_LABEL_NAME, bytes, size);
    return 0;
}
