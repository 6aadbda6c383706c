/* Finding plug-ins: <folder>/<vendor>/{ops,passes}/<name>.so for each folder of the variable. */
#include "api/plugins.h"
#include "base/alloc.h"
#include "base/env.h"
#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct {
    pthread_once_t once;
    stk_status status;
    char message[STK_MESSAGE_SIZE];
} outcome = {.once = PTHREAD_ONCE_INIT};

static _Thread_local bool is_loading; /* A plug-in's constructor may call the library. */

static bool is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static stk_status visit_child(const char *folder, const char *name,
                              stk_status (*visit)(const char *))
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return stk_fail(STK_ERROR_IO, "the path of %s in %s is too long", name, folder);
    return visit(path);
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static stk_status visit_children(const char *folder, stk_status (*visit)(const char *))
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_child, by_bytes);
    stk_status status = count < 0 ? stk_fail_errno("cannot list %s", folder) : STK_OK;

    for (int i = 0; i < count; i++) {
        if (status == STK_OK)
            status = visit_child(folder, entries[i]->d_name, visit);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static stk_status load_file(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && !strcmp(suffix, ".so") && !is_folder(path) ? stk_register_library(path)
                                                                : STK_OK;
}

/* A vendor need not have both folders, and a file among the vendors has neither. */
static stk_status load_files(const char *folder)
{
    struct stat info;

    if (stat(folder, &info) == 0 ? !S_ISDIR(info.st_mode) : errno == ENOENT || errno == ENOTDIR)
        return STK_OK;
    return visit_children(folder, load_file);
}

static stk_status load_vendor(const char *folder)
{
    STK_TRY(visit_child(folder, "ops", load_files));
    return visit_child(folder, "passes", load_files);
}

static stk_status load_folders(const char *variable)
{
    char *folders = stk_strdup(variable), *rest = NULL;
    stk_status status = STK_OK;

    if (!folders)
        return STK_ERROR_MEMORY;
    for (const char *folder = strtok_r(folders, ":", &rest); folder && status == STK_OK;
         folder = strtok_r(NULL, ":", &rest))
        status = visit_children(folder, load_vendor);
    stk_free(folders);
    return status;
}

static void load_once(void)
{
    const char *variable = stk_env_secure_text("STOKER_PLUGIN_PATH");

    is_loading = true;
    if (variable && (outcome.status = load_folders(variable)) != STK_OK)
        snprintf(outcome.message, sizeof outcome.message, "%s", stk_last_error());
    is_loading = false;
}

stk_status stk_load_plugin_path(void)
{
    if (is_loading)
        return STK_OK;
    pthread_once(&outcome.once, load_once);
    if (outcome.status == STK_OK)
        return STK_OK;
    return stk_fail(outcome.status, "STOKER_PLUGIN_PATH: %s", outcome.message);
}

stk_status stk_load_plugin(const char *path)
{
    if (!path)
        return stk_fail(STK_ERROR_ARGUMENT, "the path of a plug-in cannot be NULL");
    STK_TRY(stk_load_plugin_path());
    return stk_register_library(path);
}
