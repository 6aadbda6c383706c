#include "os/cgroup.h"

#include "base/arith.h"
#include "os/kernel_file.h"

#include <limits.h>
#include <string.h>

enum { LINE = 1024 };

typedef struct {
    char top[LINE]; /* the group that is mounted; in a container, often the process's own */
    char folder[LINE];
    bool is_v2;
} hierarchy;

static bool is_listed(const char *list, const char *name)
{
    for (const char *word = list; (word = strstr(word, name)); word++)
        if ((word == list || word[-1] == ',') && strchr(",", word[strlen(name)]))
            return true;
    return false;
}

/* Whether a line of mountinfo is of a hierarchy that may have the controller. */
static bool parse_mount(const char *line, const char *controller, hierarchy *mount)
{
    char type[LINE], options[LINE];
    const char *tail = strstr(line, " - cgroup");

    if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", mount->top, mount->folder) != 2 ||
        sscanf(tail, " - %1023s %*s %1023s", type, options) != 2)
        return false;
    mount->is_v2 = strcmp(type, "cgroup2") == 0;
    return mount->is_v2 || is_listed(options, controller);
}

/* The process's group in version 1's hierarchy for the controller, or with NULL in version 2's. */
static bool find_group(const char *root, pid_t process, const char *controller, char group[LINE])
{
    char name[32] = "proc/self/cgroup", line[LINE], list[LINE];
    bool found = false;

    if (process)
        snprintf(name, sizeof name, "proc/%d/cgroup", process);
    FILE *file = stk_open_kernel_file(root, name);
    if (!file)
        return false;
    while (!found && fgets(line, sizeof line, file))
        found = controller ? sscanf(line, "%*[0-9]:%1023[^:]:%1023[^\n]", list, group) == 2 &&
                                 is_listed(list, controller)
                           : sscanf(line, "0::%1023[^\n]", group) == 1;
    fclose(file);
    return found;
}

/* Walks from the group up to the top of what is mounted. */
static int64_t least_on_path(const char *root, const hierarchy *mount, const char *group,
                             stk_cgroup_reader *read)
{
    const size_t shared = strcmp(mount->top, "/") == 0 ? 0 : strlen(mount->top);
    const char *below = strncmp(group, mount->top, shared) == 0 ? group + shared : "";
    char folder[PATH_MAX];
    int64_t least = INT64_MAX;

    if (snprintf(folder, sizeof folder, "%s%s%s", root, mount->folder, below) >= PATH_MAX)
        return least;
    for (char *start = folder + strlen(root) + strlen(mount->folder);;) {
        const int64_t limit = read(folder);
        least = STK_MIN(least, limit);
        char *slash = strrchr(start, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

int64_t stk_cgroup_limit(const char *root, pid_t process, const stk_cgroup_controller *controller)
{
    FILE *mounts = stk_open_kernel_file(root, "proc/self/mountinfo");
    char line[LINE], group[LINE];
    hierarchy mount;
    int64_t least = INT64_MAX;

    if (!mounts)
        return least;
    while (fgets(line, sizeof line, mounts)) {
        if (!parse_mount(line, controller->name, &mount) ||
            !find_group(root, process, mount.is_v2 ? NULL : controller->name, group))
            continue;
        const int64_t limit = least_on_path(
            root, &mount, group, mount.is_v2 ? controller->read_v2 : controller->read_v1);
        least = STK_MIN(least, limit);
    }
    fclose(mounts);
    return least;
}
