/* A zip archive: its directory, and then each of its members. */
#include "in_memory.h"

#include "formats/zip/archive.h"

static void check_member(const stk_zip_archive *archive, const stk_zip_member *member,
                         memory_file file)
{
    REQUIRE(0 <= member->begin && member->begin <= member->end &&
            member->end <= (int64_t)file.size);
    if (stk_zip_check_member(archive, member) != STK_OK)
        return;
    /* Blocks of the exact sizes, so that a sanitizer sees where they end. */
    const size_t bytes = (size_t)(member->end - member->begin);
    uint8_t *stored = memcpy(malloc(bytes), file.bytes + member->begin, bytes);
    void *content = malloc((size_t)member->size);
    REQUIRE(stk_zip_unpack(archive, member, stored, content) == STK_OK ||
            stk_last_error_info()->status == STK_ERROR_DATA);
    free(content);
    free(stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    memory_file in_memory = {bytes, size};
    const stk_storage storage = memory_storage(&in_memory);
    stk_zip_archive archive;
    stk_file file;

    REQUIRE(stk_file_open(&file, &storage, "archive") == STK_OK);
    const bool is_sound = stk_zip_read_directory(&file, &archive) == STK_OK;
    REQUIRE(is_sound || strstr(stk_last_error(), "\"archive\""));
    for (size_t i = 0; is_sound && i < archive.count; i++) {
        const char *name = stk_zip_name(&archive, i);
        REQUIRE(*name != '/' && !strstr(name, "//") && !strstr(name, "/../") &&
                !strchr(name, '\\'));
        REQUIRE(stk_zip_lower_bound(&archive, name) == i);
        check_member(&archive, &archive.members[i], in_memory);
    }
    stk_zip_free(&archive);
    return 0;
}
