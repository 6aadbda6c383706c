#include "data_folder.h"

#include "output.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>
#include <sys/stat.h>

#define IMAGE_NAMES "*.@(jpg|jpeg|png|bmp|tif|tiff|pnm|ppm|pgm|pbm|webp|gif)"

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

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* A folder that cannot be read is left for the reader to complain of. */
static bool is_flat(const char *root)
{
    DIR *folder = opendir(root);
    bool flat = folder != NULL;
    struct stat facts;

    for (const struct dirent *entry; flat && (entry = readdir(folder));)
        if (entry->d_type != DT_REG && is_visible(entry))
            flat = fstatat(dirfd(folder), entry->d_name, &facts, 0) != 0 || !S_ISDIR(facts.st_mode);
    if (folder)
        closedir(folder);
    return flat;
}

static int is_image(const struct dirent *entry)
{
    return is_visible(entry) && !fnmatch(IMAGE_NAMES, entry->d_name, FNM_EXTMATCH | FNM_CASEFOLD);
}

static stk_status name_the_images(json_t *reader, const char *root)
{
    struct dirent **entries = NULL;
    const int count = scandir(root, &entries, is_image, alphasort);

    if (count < 0)
        return cli_fail_file("read", root);
    json_t *files = json_array(), *labels = json_array();
    int failed = 0;
    for (int i = 0; i < count; i++) {
        failed |= json_array_append_new(files, hexadecimal(entries[i]->d_name));
        failed |= json_array_append_new(labels, json_integer(0));
        free(entries[i]);
    }
    free(entries);
    failed |= json_object_set_new(reader, "files", files);
    failed |= json_object_set_new(reader, "labels", labels);
    if (count == 0)
        return stk_fail(STK_ERROR_DATA, "'%s' holds neither images nor folders", root);
    return failed ? cli_out_of_memory() : STK_OK;
}

static bool finds_its_own_files(const json_t *node)
{
    const json_t *args = json_object_get(node, "args");

    return !strcmp(json_string_value(json_object_get(node, "op")), "readers.file") &&
           !json_object_get(args, "files") && !json_object_get(args, "file_list") &&
           !json_object_get(args, "file_filters") && !json_object_get(args, "dir_filters");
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
    return finds_its_own_files(reader) && is_flat(root) ? name_the_images(args, root) : STK_OK;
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
