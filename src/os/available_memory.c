#include "os/available_memory.h"

#include "base/arith.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE = 1024 };

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];

    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number on the file's first line that starts with `label`; INT64_MAX if there is none. */
static int64_t read_number(const char *folder, const char *name, const char *label)
{
    FILE *file = open_in(folder, name);
    char line[LINE];
    int64_t number = 0;

    if (!file)
        return INT64_MAX;
    while (number == 0 && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtoll(line + strlen(label), NULL, 10);
    fclose(file);
    return number > 0 ? number : INT64_MAX;
}

static bool lists_memory(const char *list)
{
    const char *word = strstr(list, "memory");

    return word && (word == list || word[-1] == ',') && strchr(",\n", word[strlen("memory")]);
}

/* The process's group in the unified hierarchy, or else in version 1's hierarchy for memory. */
static bool find_group(const char *root, bool unified, char group[LINE])
{
    FILE *file = open_in(root, "proc/self/cgroup");
    char line[LINE], controllers[LINE];
    bool found = false;

    if (!file)
        return false;
    while (!found && fgets(line, sizeof line, file))
        found = unified ? sscanf(line, "0::%1023[^\n]", group) == 1
                        : sscanf(line, "%*[0-9]:%1023[^:]:%1023[^\n]", controllers, group) == 2 &&
                              lists_memory(controllers);
    fclose(file);
    return found;
}

/* `top` is the group that is mounted at `mount`. In a container it is often the process's own. */
static int64_t limit_under(const char *root, const char *mount, const char *top, bool unified)
{
    char group[LINE], folder[PATH_MAX];
    int64_t least = INT64_MAX;

    if (!find_group(root, unified, group))
        return least;
    const size_t shared = strcmp(top, "/") == 0 ? 0 : strlen(top);
    const char *below = strncmp(group, top, shared) == 0 ? group + shared : "";
    if (snprintf(folder, sizeof folder, "%s%s%s", root, mount, below) >= PATH_MAX)
        return least;

    for (char *start = folder + strlen(root) + strlen(mount);;) {
        const int64_t hard =
            read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", "");
        const int64_t soft = unified ? read_number(folder, "memory.high", "") : INT64_MAX;
        least = STK_MIN(least, STK_MIN(hard, soft));
        char *slash = strrchr(start, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

/* The limit that a line of mountinfo leads to. */
static int64_t limit_of_mount(const char *root, const char *line)
{
    char top[LINE], mount[LINE], type[LINE], options[LINE];
    const char *tail = strstr(line, " - cgroup");

    if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", top, mount) != 2 ||
        sscanf(tail, " - %1023s %*s %1023s", type, options) != 2)
        return INT64_MAX;
    const bool unified = strcmp(type, "cgroup2") == 0;
    return unified || lists_memory(options) ? limit_under(root, mount, top, unified) : INT64_MAX;
}

int64_t stk_available_memory(const char *root)
{
    int64_t least = 0;
    char line[LINE];

    if (!stk_checked_mul(read_number(root, "proc/meminfo", "MemAvailable:"), 1024, &least))
        least = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

    FILE *mounts = open_in(root, "proc/self/mountinfo");
    if (!mounts)
        return least;
    while (fgets(line, sizeof line, mounts)) {
        const int64_t limit = limit_of_mount(root, line);
        least = STK_MIN(least, limit);
    }
    fclose(mounts);
    return least;
}
