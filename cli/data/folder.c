#include "data/folder.h"

#include "terminal/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>
#include <sys/stat.h>

/* In the form of a pipeline's file that holds any bytes. */
static json_t *hexadecimal(const char *path)
{
    char *digits = calloc(strlen(path) + 1, 2);

    for (size_t i = 0; digits && path[i]; i++)
        snprintf(digits + 2 * i, 3, "%02x", (unsigned char)path[i]);
    json_t *text = json_pack("{ss}", "hex", digits);
    free(digits);
    return text;
}

/* A folder that cannot be read is left for the reader to complain of. */
static bool is_flat(const char *root)
{
    DIR *folder = opendir(root);
    bool flat = folder != NULL;
    struct stat info;

    for (const struct dirent *entry; flat && (entry = readdir(folder));)
        if (entry->d_type != DT_REG && entry->d_name[0] != '.')
            flat = fstatat(dirfd(folder), entry->d_name, &info, 0) != 0 || !S_ISDIR(info.st_mode);
    if (folder)
        closedir(folder);
    return flat;
}

static bool finds_its_own_files(const json_t *node)
{
    const json_t *args = json_object_get(node, "args");

    return !strcmp(json_string_value(json_object_get(node, "op")), "readers.file") &&
           !json_object_get(args, "files") && !json_object_get(args, "file_list") &&
           !json_object_get(args, "dir_filters");
}

static stk_status replace_root(json_t *document, const char *root)
{
    json_t *node = NULL, *reader = NULL;
    size_t index = 0;
    int count = 0;

    json_array_foreach(json_object_get(document, "nodes"), index, node)
    {
        if (json_object_get(json_object_get(node, "args"), "file_root")) {
            reader = node;
            count++;
        }
    }
    if (count != 1)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "--data needs one reader with a file_root, and this pipeline has %d",
                        count);
    json_t *args = json_object_get(reader, "args");
    if (json_object_set_new(args, "file_root", hexadecimal(root)) != 0)
        return cli_out_of_memory();
    if (finds_its_own_files(reader) && is_flat(root) &&
        json_object_set_new(args, "flat", json_true()) != 0)
        return cli_out_of_memory();
    return STK_OK;
}

/* A graph cannot be changed, so it goes through JSON once more. */
stk_status cli_point_at_data(stk_graph **graph, stk_options *options, const char *root)
{
    char *text = NULL;

    STK_TRY(stk_graph_save(*graph, options, &text));
    json_t *document = json_loads(text, 0, NULL);
    stk_text_free(text);
    stk_graph_destroy(*graph);
    *graph = NULL;

    stk_status status = document ? replace_root(document, root) : cli_out_of_memory();
    if (status == STK_OK) {
        text = json_dumps(document, JSON_COMPACT);
        status = text ? stk_graph_load(text, strlen(text), graph, options) : cli_out_of_memory();
        free(text);
    }
    json_decref(document);
    return status;
}
