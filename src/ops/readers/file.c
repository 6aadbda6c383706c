#include "base/alloc.h"
#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/readers/file_set.h"

static const char *const default_filters[] = {
    "*.jpg", "*.jpeg", "*.png", "*.bmp",  "*.tif", "*.tiff", "*.pnm", "*.ppm",
    "*.pgm", "*.pbm",  "*.jp2", "*.webp", "*.gif", "*.flac", "*.ogg", "*.wav",
};

static const stk_param params[] = {
    STK_PARAM(STRING, stk_file_set_args, file_root, .optional = true,
              .doc = "A folder with a folder for each class: a path, an address, a zip archive, or "
                     "a folder in one such as \"data.zip/train\". With `file_list` or `files`, the "
                     "folder that their relative paths start from."),
    STK_PARAM(STRING, stk_file_set_args, file_list, .optional = true,
              .doc = "A text file with a path or an address and a label on each line, parted by "
                     "blanks, or a CSV file that has those columns. Without `file_root`, paths "
                     "start from its folder."),
    STK_PARAM(STRINGS, stk_file_set_args, files, .optional = true,
              .doc = "The paths or addresses to read."),
    STK_PARAM(INTS, stk_file_set_args, labels, .optional = true, .min = INT32_MIN, .max = INT32_MAX,
              .doc = "A label for each of `files`. By default, its place in that list. In Python, "
                     "also names or real numbers, with `label_kind`."),
    STK_PARAM(STRINGS, stk_file_set_args, file_filters, .optional = true,
              .doc = "Shell patterns for the names of the files to take from the class folders. "
                     "By default, the extensions jpg, jpeg, png, bmp, tif, tiff, pnm, ppm, pgm, "
                     "pbm, jp2, webp, gif, flac, ogg and wav. Not applied to `file_list` or "
                     "`files`."),
    STK_ALL_OF(stk_file_set_params),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const stk_file_set_args *args = stk_args(ws);
    const bool has_labels = stk_given(ws, &args->labels) || stk_given(ws, &args->label_texts);

    STK_TRY(stk_listing_check(ws, args->file_root, args->file_list, &args->files));
    STK_TRY(stk_check_file_set(ws, args, has_labels, "files"));
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    stk_shape_label(ws, args);
    return STK_OK;
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const stk_strings filters = {default_filters, STK_COUNT(default_filters)};

    *state = stk_calloc(1, sizeof(stk_listing));
    return *state ? stk_list_file_set(ws, stk_args(ws), filters, *state) : STK_ERROR_MEMORY;
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    STK_TRY(stk_listing_read(ws, stk_state(ws), index, stk_give_file_bytes));
    return stk_give_label(ws, stk_args(ws), stk_state(ws), (size_t)index);
}

const stk_op stk_op_readers_file = {
    .size = sizeof(stk_op),
    .name = "readers.file",
    .old_names = STK_WORDS("file_reader"),
    .doc = "Reads files, epoch after epoch, and gives each one's bytes and its label, of "
           "shape (1,) and by default int32. They come from `files`, from `file_list`, or else "
           "from the folders in "
           "`file_root`, which are numbered in the order of their names and searched to any "
           "depth, through links too. Hidden folders and macOS's metadata are skipped. A sample's "
           "source_info is its path as listed, without `file_root`.",
    .outputs = 2,
    .params = params,
    .args_size = sizeof(stk_file_set_args),
    .traits = STK_READER_TRAITS | STK_OP_DEFERS_READS,
    .infer = infer,
    .open = open_reader,
    .close = stk_listing_close,
    STK_LISTING_CALLBACKS,
    .read = read_sample,
};
