#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/npy_file.h"
#include "formats/zip/top_folder.h"
#include "ops/common/arguments.h"
#include "ops/geometry/bounds.h"
#include "ops/geometry/slice_window.h"
#include "ops/readers/listing.h"
#include "tensor/tensor.h"

#include <math.h>

typedef struct {
    const char *file_root;
    const char *file_list;
    stk_strings files;
    const char *file_filter;
    stk_ints roi_axes, roi_start, roi_end, roi_shape;
    stk_floats rel_roi_start, rel_roi_end, rel_roi_shape;
    int out_of_bounds_policy;
    float fill_value;
    stk_reader_args reader;
} numpy_args;

#define PER_AXIS .optional = true, .per_sample = true, .max_count = STK_MAX_RANK

static const stk_param params[] = {
    STK_PARAM(STRING, numpy_args, file_root, .optional = true,
              .doc = "The folder to search: a path, an address, or a zip archive. With `file_list` "
                     "or `files`, the folder that their "
                     "relative paths start from."),
    STK_PARAM(STRING, numpy_args, file_list, .optional = true,
              .doc = "A text file with a path or an address on each line. Without `file_root`, "
                     "paths start from "
                     "its folder."),
    STK_PARAM(STRINGS, numpy_args, files, .optional = true,
              .doc = "The paths or addresses to read."),
    STK_PARAM(STRING, numpy_args, file_filter, .text = "*.npy",
              .doc = "A shell pattern for the names of the files to take from `file_root`. It "
                     "tells upper case from lower case. Not applied to `file_list` or `files`."),
    STK_PARAM(INTS, numpy_args, roi_axes, .optional = true, .max_count = STK_MAX_RANK,
              .doc = "The axes that the region's coordinates refer to; by default, all. Negative "
                     "ones count from the last."),
    STK_PARAM(INTS, numpy_args, roi_start, PER_AXIS,
              .doc = "Where the region to read starts; 0 if not given."),
    STK_PARAM(FLOATS, numpy_args, rel_roi_start, PER_AXIS,
              .doc = "The start, as a fraction of the array's extent."),
    STK_PARAM(INTS, numpy_args, roi_end, PER_AXIS,
              .doc = "Where the region ends, exclusive; the array's end if not given."),
    STK_PARAM(FLOATS, numpy_args, rel_roi_end, PER_AXIS,
              .doc = "The end, as a fraction of the array's extent."),
    STK_PARAM(INTS, numpy_args, roi_shape, PER_AXIS, .min = 0, .max = INFINITY,
              .doc = "The region's extents, instead of its end."),
    STK_PARAM(FLOATS, numpy_args, rel_roi_shape, PER_AXIS, .min = 0, .max = INFINITY,
              .doc = "The extents, as fractions of the array's."),
    STK_PARAM(CHOICE, numpy_args, out_of_bounds_policy,
              .choices = STK_WORDS("error", "pad", "trim_to_shape"), .text = "error",
              .doc = "What to do with a region that reaches outside the array: fail, pad with "
                     "`fill_value`, or keep the part that is inside."),
    STK_PARAM(FLOAT, numpy_args, fill_value, .doc = "What padding holds."),
    STK_READER_PARAMS(numpy_args, reader),
    STK_HINT(BOOL, cache_header_information),
    STK_HINT(BOOL, register_buffers),
    STK_HINT(BOOL, use_o_direct),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const numpy_args *args = stk_args(ws);
    const int ends = stk_given(ws, &args->roi_end) + stk_given(ws, &args->rel_roi_end) +
                     stk_given(ws, &args->roi_shape) + stk_given(ws, &args->rel_roi_shape);

    STK_TRY(stk_listing_check(ws, args->file_root, args->file_list, &args->files));
    STK_TRY(STK_NOT_BOTH(ws, args, roi_start, rel_roi_start));
    if (ends > 1)
        return stk_fail(STK_ERROR_ARGUMENT, "give only one of `roi_end`, `rel_roi_end`, "
                                            "`roi_shape` and `rel_roi_shape`");
    stk_tensor_set_layout(stk_output(ws, 0), "");
    return STK_OK;
}

static stk_status list_folder(stk_workspace *ws, const numpy_args *args, stk_listing *listing)
{
    stk_path_table *paths = &listing->paths;
    const stk_name_filter filter = {{&args->file_filter, 1}, .case_sensitive = true};
    stk_folder_findings found;

    STK_TRY(stk_zip_find_files(listing->zip, filter));
    listing->is_of_folder = true;
    STK_TRY(stk_list_files(paths, listing->storage, filter, &found));
    stk_warn_of_finding(ws, args->file_root, &found.broken_links, "broken links are skipped");
    if (paths->count)
        return STK_OK;
    if (found.other_files.count == 0)
        return stk_fail(STK_ERROR_DATA, "\"%s\" holds no files", args->file_root);
    return stk_fail(STK_ERROR_DATA,
                    "no file in \"%s\" matches `file_filter`, which is \"%s\"; it holds files such "
                    "as \"%s\"",
                    args->file_root, args->file_filter, found.other_files.example);
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const numpy_args *args = stk_args(ws);
    stk_listing *listing;

    STK_TRY(STK_NEW(listing, 1));
    *state = listing;
    STK_TRY(stk_listing_start(ws, listing, args->file_root, args->file_list));
    if (args->files.count)
        STK_TRY(stk_listing_add(&listing->paths, args->files));
    else if (args->file_list)
        STK_TRY(stk_listing_read_list(ws, listing, args->file_list, false));
    else
        STK_TRY(list_folder(ws, args, listing));
    return stk_listing_finish(ws, listing, stk_path_table_fingerprint(&listing->paths));
}

static stk_bounds_args bounds_of(const numpy_args *args)
{
    return (stk_bounds_args){args->out_of_bounds_policy, {&args->fill_value, 1}};
}

static stk_status find_region(const stk_workspace *ws, const stk_tensor *array, stk_region *region)
{
    const numpy_args *args = stk_args(ws);
    const stk_bounds_args bounds = bounds_of(args);
    const stk_slice_args slice = {
        .axes = args->roi_axes,
        .axis_names = args->roi_axes.count ? NULL : "",
        .start = args->roi_start,
        .end = args->roi_end,
        .shape = args->roi_shape,
        .rel_start = args->rel_roi_start,
        .rel_end = args->rel_roi_end,
        .rel_shape = args->rel_roi_shape,
        .is_roi = true,
    };

    STK_TRY(stk_slice_window(ws, &slice, array, region));
    return stk_bounds_apply(&bounds, array, region);
}

/* Narrows the region, and the view that it goes to, to what lies inside the array. */
static void keep_inside(const stk_tensor *array, stk_region *region, stk_tensor *view)
{
    const stk_region whole = *region;

    stk_bounds_apply(&(stk_bounds_args){.out_of_bounds_policy = STK_BOUNDS_TRIM}, array, region);
    for (int axis = 0; axis < array->ndim; axis++) {
        const int64_t extent = region->shape[axis];
        stk_tensor_narrow(view, axis, extent ? region->origin[axis] - whole.origin[axis] : 0,
                          extent);
    }
}

static stk_status read_array(stk_workspace *ws, const stk_file *file)
{
    const stk_bounds_args bounds = bounds_of(stk_args(ws));
    stk_npy npy;
    stk_region region;

    STK_TRY(stk_npy_read_header(file, &npy));
    const stk_status placed = find_region(ws, &npy.array, &region);
    if (placed != STK_OK)
        return stk_error_prefix(placed, "the region of %s: ", stk_describe(&npy.array).text);
    const stk_tensor *out = stk_shape_output(ws, 0, npy.array.type, npy.array.ndim, region.shape);
    STK_TRY(stk_allocate_output(ws, 0));
    if (stk_tensor_volume(out) == 0)
        return STK_OK;

    stk_tensor inside = *out;
    keep_inside(&npy.array, &region, &inside);
    if (!stk_tensor_same_shape(&inside, out))
        STK_TRY(stk_bounds_fill(ws, &bounds, out));
    if (stk_tensor_volume(&inside) == 0)
        return STK_OK;
    void *buffer = stk_scratch(ws, (size_t)STK_MIN(file->size, STK_NPY_BUFFER_SIZE));
    return buffer ? stk_npy_read_region(file, &npy, region.origin, &inside, buffer)
                  : STK_ERROR_MEMORY;
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    const stk_listing *listing = stk_state(ws);

    return stk_listing_read(ws, listing, index, read_array);
}

const stk_op stk_op_readers_numpy = {
    .size = sizeof(stk_op),
    .name = "readers.numpy",
    .old_names = STK_WORDS("numpy_reader"),
    .doc = "Reads arrays from npy files, epoch after epoch, as np.load does. If a region is given, "
           "only that is read. The files come from `files`, from `file_list`, or else from any "
           "depth of `file_root`, sorted by folder and then by name. Those of one batch must agree "
           "in their type and their number of axes.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(numpy_args),
    .traits = STK_READER_TRAITS,
    .infer = infer,
    .open = open_reader,
    .close = stk_listing_close,
    STK_LISTING_CALLBACKS,
    .read = read_sample,
};
