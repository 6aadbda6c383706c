/* A temporary folder for a fuzz target's files, which goes when the process ends. */
#ifndef STK_TESTS_FUZZ_SCRATCH_H
#define STK_TESTS_FUZZ_SCRATCH_H

#include "fuzz.h"

#include <ftw.h>
#include <limits.h>

static char scratch[] = P_tmpdir "/stoker-fuzz-XXXXXX";

static inline int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *at)
{
    (void)facts, (void)kind, (void)at;
    return remove(path);
}

static inline void remove_scratch(void)
{
    nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static inline const char *scratch_folder(void)
{
    static int made;

    if (!made++)
        REQUIRE(mkdtemp(scratch) && atexit(remove_scratch) == 0);
    return scratch;
}

/* Gives its path, until the next call. */
static inline const char *write_scratch_file(const char *name, const void *bytes, size_t size)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", scratch_folder(), name);
    remove(path); /* Some file systems write a file out when it is overwritten. */
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return path;
}

#endif
