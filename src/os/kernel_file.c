#include "os/kernel_file.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

FILE *stk_open_kernel_file(const char *folder, const char *name)
{
    char path[PATH_MAX];

    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

int64_t stk_read_kernel_number(const char *folder, const char *name, const char *label)
{
    FILE *file = stk_open_kernel_file(folder, name);
    const size_t length = strlen(label);
    char line[256], *end = NULL;
    bool found = false;

    if (!file)
        return -1;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, length) == 0;
    fclose(file);
    if (!found)
        return -1;
    const int64_t number = strtoll(line + length, &end, 10);
    return end > line + length ? number : -1;
}
