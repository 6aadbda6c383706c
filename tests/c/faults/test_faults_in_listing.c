/* The parallel listing of a storage without links, under each fault in turn. */
#include "files.h"
#include "formats/folder.h"
#include "storage/local.h"
#include "sweep.h"

static stk_status stat_without_id(void *context, const char *name, stk_file_info *info)
{
    const stk_status status = stk_local_storage.stat(context, name, info);

    info->id = 0;
    return status;
}

static void list_in_parallel(const void *context __attribute__((unused)))
{
    const stk_name_filter all = {.patterns = {STK_WORDS("*"), 1}};
    stk_storage storage = stk_local_storage;
    stk_folder_findings found;
    stk_labels labels = {0};
    stk_path_table table;

    storage.stat = stat_without_id;
    if (SUCCEEDS(stk_path_table_init(&table, "photos", 6)) &&
        SUCCEEDS(stk_list_classes(&table, &labels, &storage, all, all, &found)))
        expect_number(stk_path_table_fingerprint(&table));
    stk_labels_free(&labels);
    stk_path_table_free(&table);
}

TEST(listing_in_parallel)
{
    sweep("a parallel listing", list_in_parallel, NULL);
    conclude(KIND(NO_MEMORY) | KIND(NO_THREAD) | KIND(IO_ERROR));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(listing_in_parallel)};

    return cmocka_run_group_tests(tests, make_files, remove_files);
}
