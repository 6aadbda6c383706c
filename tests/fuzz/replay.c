/* Stands in for libFuzzer, so that any compiler can replay cases: runs the target on each file that
 * is named, and on a few seeded mutations of it. */
#include "fuzz.h"
#include "storage/local.h"

#include <stoker/storage.h>

#include <stoker/op.h>
#include <string.h>

enum { MUTATIONS = 40, MAX_CHANGES = 4 };

/* Each copy is of just its size, for AddressSanitizer's sake. */
static void run_mutation(const uint8_t *bytes, size_t size, int number)
{
    stk_random random = {.key = size, .ticket = (uint64_t)number};

    if (number % 8 == 7)
        size = 1 + stk_random_below(&random, size);
    uint8_t *copy = memcpy(malloc(size), bytes, size);
    for (int i = 0; number > 0 && i <= number % MAX_CHANGES; i++)
        copy[stk_random_below(&random, size)] = (uint8_t)stk_random_bits(&random);
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

int main(int count, char **paths)
{
    REQUIRE(count > 1);
    for (int i = 1; i < count; i++) {
        stk_file file;
        REQUIRE(stk_file_open(&file, &stk_local_storage, paths[i]) == STK_OK && file.size > 0);
        uint8_t *bytes = malloc((size_t)file.size);
        REQUIRE(stk_file_read(&file, 0, bytes, file.size) == STK_OK);
        stk_file_close(&file);
        fprintf(stderr, "%s\n", paths[i]);
        for (int number = 0; number <= MUTATIONS; number++)
            run_mutation(bytes, (size_t)file.size, number);
        free(bytes);
    }
    if (replay_more)
        replay_more();
    return 0;
}
