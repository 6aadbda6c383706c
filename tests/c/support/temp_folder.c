#include "temp_folder.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

char temp_folder[64];

int make_temp_folder(void **state __attribute__((unused)))
{
    strcpy(temp_folder, "/tmp/stoker-XXXXXX");
    return mkdtemp(temp_folder) ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int remove_temp_folder(void **state __attribute__((unused)))
{
    chmod(temp_folder, 0700);
    return nftw(temp_folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void write_temp_file(const char *name, const char *text)
{
    char path[256];

    snprintf(path, sizeof path, "%s/%s", temp_folder, name);
    for (char *slash = path + strlen(temp_folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *stream = fopen(path, "w");
    assert_non_null(stream);
    fputs(text, stream);
    fclose(stream);
}
