#include "base/address.h"
#include "base/alloc.h"
#include "formats/zip/top_folder.h"
#include "ops/readers/listing.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *file_root;
    const char *pattern;
    const char *strip_suffix;
} paired_args;

static const stk_param params[] = {
    STK_PARAM(STRING, paired_args, file_root, .required = true,
              .doc = "The folder of the paired files: a path, an address, a zip archive, or a "
                     "folder in one."),
    STK_PARAM(STRING, paired_args, pattern, .required = true,
              .doc = "A paired file's name, such as \"*_mask.png\". The * stands for the name of "
                     "the sample's own file, less its extension."),
    STK_PARAM(STRING, paired_args, strip_suffix, .text = "",
              .doc = "What else to drop from the end of that name, such as \"_leftImg8bit\"."),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const paired_args *args = stk_args(ws);
    const char *star = strchr(args->pattern, '*');

    if (!star || strchr(star + 1, '*'))
        return stk_fail(STK_ERROR_ARGUMENT, "`pattern` must have one *, but is \"%s\"",
                        args->pattern);
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    return STK_OK;
}

static stk_status open_folder(stk_workspace *ws, void **state)
{
    const paired_args *args = stk_args(ws);
    stk_listing *listing = NULL;

    STK_TRY(STK_NEW(listing, 1));
    *state = listing;
    STK_TRY(stk_listing_start(ws, listing, args->file_root, NULL));
    return stk_zip_find_files(listing->zip, (stk_name_filter){.patterns = {&args->pattern, 1}});
}

/* A relative path keeps its folders. */
static stk_status name_pair(const paired_args *args, const char *own, char paired[PATH_MAX])
{
    const char *end = stk_find_query(own), *star = strchr(args->pattern, '*');
    const char *name = own + stk_folder_length(own, (size_t)(end - own));
    const char *folder = *own == '/' || stk_scheme_length(own) ? name : own;
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    const int dropped = (int)strlen(args->strip_suffix);
    const int kept = (int)((dot ? dot : end) - name) - dropped;

    if (kept < 0 || memcmp(name + kept, args->strip_suffix, (size_t)dropped) != 0)
        return stk_fail(STK_ERROR_DATA, "its name does not end in `strip_suffix`, \"%s\"",
                        args->strip_suffix);
    if (snprintf(paired, PATH_MAX, "%.*s%.*s%.*s%s", (int)(name - folder), folder,
                 (int)(star - args->pattern), args->pattern, kept, name, star + 1) >= PATH_MAX)
        return stk_fail(STK_ERROR_DATA, "the paired file's path is too long");
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    char paired[PATH_MAX];

    if (!in->source || !in->source[in->source_root])
        return stk_fail(STK_ERROR_ARGUMENT, "the input must come from a reader of files");
    STK_TRY(name_pair(stk_args(ws), in->source + in->source_root, paired));
    return stk_listing_read_unlisted(ws, stk_state(ws), paired, stk_give_file_bytes);
}

const stk_op stk_op_io_file_read_paired = {
    .size = sizeof(stk_op),
    .name = "io.file.read_paired",
    .doc = "Gives the bytes of the file that belongs to each sample by its name, such as an "
           "image's mask. The input is an output of a reader of files. The paired file lies in "
           "the same folders below `file_root` as the sample's own does below the reader's.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(paired_args),
    .traits = STK_OP_LOADS | STK_OP_WAITS | STK_OP_IMPURE | STK_OP_OWN_MEMORY | STK_OP_STRIDED,
    .infer = infer,
    .open = open_folder,
    .close = stk_listing_close,
    .run = run,
};
