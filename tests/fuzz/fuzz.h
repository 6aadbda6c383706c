/* What the fuzz targets share. */
#ifndef STK_TESTS_FUZZ_H
#define STK_TESTS_FUZZ_H

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
/* A target may define this, for the replay to call after the cases. */
void replay_more(void) __attribute__((weak));

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition);          \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* For replay_more(): runs the target on a small file as it is. */
static inline void run_case(const char *folder, const char *name)
{
    char path[PATH_MAX];
    uint8_t bytes[8192];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    REQUIRE(size < sizeof bytes && fclose(file) == 0);
    fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(bytes, size);
}

#endif
