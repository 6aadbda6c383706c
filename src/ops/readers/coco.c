#include "base/address.h"
#include "base/error.h"
#include "formats/path_table.h"
#include "ops/common/arguments.h"
#include "ops/readers/coco_outputs.h"
#include "ops/readers/listing.h"

#include <math.h>

typedef struct {
    const char *file_root;
    const char *annotations_file;
    stk_strings images;
    bool ltrb, ratio, skip_empty, include_iscrowd, avoid_class_remapping;
    float size_threshold;
    const char *preprocessed_annotations;
    bool save_preprocessed_annotations;
    const char *save_preprocessed_annotations_dir;
    stk_coco_request request;
    stk_reader_args reader;
} coco_args;

typedef struct {
    stk_listing listing; /* of the samples; first, for STK_LISTING_CALLBACKS */
    stk_coco coco;
    stk_type id_type;
} coco_reader;

static const stk_param request_params[] = {
    STK_PARAM(BOOL, stk_coco_request, polygon_masks,
              .doc = "Adds two outputs: int32 rows of (object, first vertex, end vertex), one for "
                     "each polygon, and the float32 vertices as (x, y). An RLE has no polygons."),
    STK_PARAM(BOOL, stk_coco_request, masks,
              .doc = "The old form of `polygon_masks`, whose rows count coordinates instead of "
                     "vertices."),
    STK_PARAM(BOOL, stk_coco_request, pixelwise_masks,
              .doc = "Adds an int32 HWC image of labels, painted from polygons and RLEs. The "
                     "background is 0, and where objects overlap the higher label wins."),
    STK_PARAM(BOOL, stk_coco_request, image_ids, .old_name = "save_img_ids",
              .doc = "Adds the image's id, of shape (1,): int32, or int64 if any id needs it."),
    STK_PARAM(BOOL, stk_coco_request, category_ids,
              .doc = "Adds, last, an int64 table of each label's category id, the same for all "
                     "samples. Its entry 0, the background, is -1."),
    {0},
};

static const stk_param params[] = {
    STK_PARAM(
        STRING, coco_args, file_root, .optional = true,
        .doc =
            "The folder that the images' names start from: a path, an address, or a zip archive."),
    STK_PARAM(STRING, coco_args, annotations_file, .text = "",
              .doc = "The JSON file, which may lie in a zip archive."),
    STK_PARAM(STRINGS, coco_args, images, .optional = true,
              .doc = "The images to read, in this order, named as in the annotations. By default "
                     "all of them, in the order of their ids."),
    STK_PARAM(BOOL, coco_args, ltrb,
              .doc = "Gives boxes as (left, top, right, bottom), not (x, y, width, height)."),
    STK_PARAM(BOOL, coco_args, ratio,
              .doc = "Gives boxes and vertices as fractions of the image's width and height."),
    STK_PARAM(FLOAT, coco_args, size_threshold, .value = 0.1,
              .doc = "Objects whose box is narrower or lower than this many pixels are left out."),
    STK_PARAM(BOOL, coco_args, skip_empty, .doc = "Leaves out images that have no objects."),
    STK_PARAM(BOOL, coco_args, include_iscrowd, .value = true,
              .doc = "Whether to keep the objects that are marked `iscrowd`."),
    STK_PARAM(BOOL, coco_args, avoid_class_remapping,
              .doc = "Makes the category ids the labels. Otherwise labels count from 1, in the "
                     "order in which the file lists its categories."),
    STK_GROUP(coco_args, request, request_params),
    STK_PARAM(STRING, coco_args, preprocessed_annotations, .text = "",
              .old_name = "meta_files_path",
              .doc = "A folder of saved annotations, to read instead of `annotations_file`. They "
                     "keep the arguments that they were saved with."),
    STK_PARAM(BOOL, coco_args, save_preprocessed_annotations, .old_name = "dump_meta_files",
              .doc = "Saves the annotations, at build, in a form that loads faster."),
    STK_PARAM(STRING, coco_args, save_preprocessed_annotations_dir, .text = "",
              .old_name = "dump_meta_files_path", .doc = "The local folder to save them in."),
    STK_READER_PARAMS(coco_args, reader),
    {0},
};

static int count_outputs(const void *args)
{
    return 1 + stk_coco_count_outputs(&((const coco_args *)args)->request);
}

static stk_status exclude(bool both, const char *one, const char *other)
{
    return both ? stk_fail(STK_ERROR_ARGUMENT, "`%s` cannot be combined with `%s`", one, other)
                : STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const coco_args *args = stk_args(ws);
    const stk_coco_request *request = &args->request;
    const bool saved = *args->preprocessed_annotations;

    if (!*args->annotations_file && !saved)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "one of `annotations_file` and `preprocessed_annotations` is needed");
    if (args->save_preprocessed_annotations && !*args->save_preprocessed_annotations_dir)
        return stk_fail(STK_ERROR_ARGUMENT, "`save_preprocessed_annotations` needs "
                                            "`save_preprocessed_annotations_dir`");
    if (args->save_preprocessed_annotations)
        STK_TRY(stk_refuse_address(args->save_preprocessed_annotations_dir));
    STK_TRY(stk_refuse_empty_list(ws, &args->images, "images"));
    if (isnan(args->size_threshold))
        return stk_fail(STK_ERROR_ARGUMENT, "`size_threshold` is NaN");
    STK_TRY(
        exclude(saved && *args->annotations_file, "preprocessed_annotations", "annotations_file"));
    STK_TRY(exclude(saved && args->images.count, "preprocessed_annotations", "images"));
    STK_TRY(exclude(request->polygon_masks && request->masks, "polygon_masks", "masks"));
    STK_TRY(exclude(request->pixelwise_masks && (request->polygon_masks || request->masks),
                    "pixelwise_masks", request->masks ? "masks" : "polygon_masks"));
    STK_TRY(exclude(request->category_ids && args->avoid_class_remapping, "category_ids",
                    "avoid_class_remapping"));
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    stk_coco_infer_outputs(ws, request);
    return STK_OK;
}

static bool wants_masks(const stk_coco_request *request)
{
    return request->polygon_masks || request->masks || request->pixelwise_masks;
}

static void warn_of(stk_workspace *ws, stk_coco_finding finding, const char *list, const char *what)
{
    const coco_args *args = stk_args(ws);

    if (finding.count)
        stk_warn(ws, "\"%s\": %s; %zu in all, from %s[%zu] on", args->annotations_file, what,
                 finding.count, list, finding.first);
}

static stk_status parse_file(const stk_storage *storage, const coco_args *args, stk_coco *coco,
                             stk_coco_findings *found)
{
    stk_zip_mount *zip = NULL;
    stk_status status = stk_zip_mount_file(storage, args->annotations_file, &zip);

    if (status == STK_OK)
        status = stk_coco_read(coco, zip ? &zip->storage : storage,
                               zip ? zip->path : args->annotations_file, args->images, found);
    stk_zip_unmount(zip);
    return status;
}

static stk_status read_annotations(stk_workspace *ws, const coco_args *args, stk_coco *coco)
{
    stk_coco_findings found = {0};

    coco->settings = (stk_coco_settings){
        .size_threshold = args->size_threshold,
        .skip_empty = args->skip_empty,
        .include_iscrowd = args->include_iscrowd,
        .avoid_class_remapping = args->avoid_class_remapping,
        .ltrb = args->ltrb,
        .ratio = args->ratio,
        .masks = wants_masks(&args->request),
    };
    STK_TRY(parse_file(stk_node_storage(ws), args, coco, &found));
    warn_of(ws, found.unknown_images, "annotations",
            "annotations of images that it does not list are skipped");
    warn_of(ws, found.repeated_images, "images", "images that are listed again are read once");
    warn_of(ws, found.negative_boxes, "annotations",
            "boxes of negative width or height are skipped");
    if (!stk_given(ws, &args->size_threshold))
        warn_of(ws, found.small_boxes, "annotations",
                "boxes below the default `size_threshold` are skipped");
    if (found.no_annotations)
        stk_warn(ws, "\"%s\" has no `annotations`", args->annotations_file);
    return STK_OK;
}

static stk_status refuse_change(const coco_args *args, bool changed, const char *name)
{
    if (changed)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "the annotations in \"%s\" were saved with another `%s`",
                        args->preprocessed_annotations, name);
    return STK_OK;
}

static stk_status load_annotations(stk_workspace *ws, const coco_args *args, stk_coco *coco)
{
    const stk_coco_settings *saved = &coco->settings;

    STK_TRY(stk_coco_load(coco, stk_node_storage(ws), args->preprocessed_annotations));
#define KEEP(name)                                                                                 \
    refuse_change(args, stk_given(ws, &args->name) && args->name != saved->name, #name)
    STK_TRY(KEEP(ltrb));
    STK_TRY(KEEP(ratio));
    STK_TRY(KEEP(size_threshold));
    STK_TRY(KEEP(skip_empty));
    STK_TRY(KEEP(include_iscrowd));
    STK_TRY(KEEP(avoid_class_remapping));
#undef KEEP
    if (wants_masks(&args->request) && !saved->masks)
        return stk_fail(STK_ERROR_ARGUMENT, "the annotations in \"%s\" were saved without masks",
                        args->preprocessed_annotations);
    return exclude(args->request.category_ids && saved->avoid_class_remapping, "category_ids",
                   "avoid_class_remapping");
}

static const char *source_of(const coco_args *args)
{
    return *args->annotations_file ? args->annotations_file : args->preprocessed_annotations;
}

static stk_status check_request(const stk_coco_request *request, const stk_coco *coco)
{
    const bool needs_sizes = coco->settings.ratio || request->pixelwise_masks;

    if (request->image_ids && coco->settings.named_images)
        return stk_fail(STK_ERROR_DATA, "`image_ids` needs ids that are integers of 64 bits; tell "
                                        "these images apart by their source_info");
    if (request->category_ids && coco->settings.named_classes)
        return stk_fail(STK_ERROR_DATA, "`category_ids` needs ids that are integers of 64 bits");
    for (size_t i = 0; needs_sizes && i < coco->samples.count; i++) {
        const stk_coco_sample *sample = &coco->samples.at[i];
        if (!sample->width || !sample->height)
            return stk_fail(STK_ERROR_DATA, "`%s` needs the `width` and `height` of \"%s\"",
                            coco->settings.ratio ? "ratio" : "pixelwise_masks",
                            coco->text.at + sample->name);
    }
    return STK_OK;
}

/* Crowds never have polygons, so a few RLEs are not worth a warning. */
static void warn_of_missing_masks(stk_workspace *ws, const coco_args *args, const stk_coco *coco)
{
    const bool takes_runs = args->request.pixelwise_masks;
    size_t missing = 0, runs = 0;

    for (size_t i = 0; i < coco->objects.count; i++) {
        missing += coco->objects.at[i].mask.count == 0;
        runs += coco->objects.at[i].is_rle != 0;
    }
    if (missing)
        stk_warn(ws, "\"%s\": %zu of %zu objects have no `segmentation`, and get no mask",
                 source_of(args), missing, coco->objects.count);
    if (!takes_runs && 2 * runs > coco->objects.count)
        stk_warn(ws, "\"%s\": most masks are RLEs, which have no polygons; use `pixelwise_masks`",
                 source_of(args));
}

static stk_status list_samples(stk_workspace *ws, const coco_args *args, coco_reader *reader)
{
    const stk_coco *coco = &reader->coco;

    STK_TRY(stk_listing_start(ws, &reader->listing, args->file_root, NULL));
    reader->id_type = STK_INT32;
    for (size_t i = 0; i < coco->samples.count; i++) {
        const stk_coco_sample *sample = &coco->samples.at[i];
        STK_TRY(stk_path_table_add(&reader->listing.paths, coco->text.at + sample->name, 0));
        if (sample->id < INT32_MIN || sample->id > INT32_MAX)
            reader->id_type = STK_INT64;
    }
    return STK_OK;
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const coco_args *args = stk_args(ws);
    coco_reader *reader;

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    stk_coco *coco = &reader->coco;
    if (*args->annotations_file)
        STK_TRY(read_annotations(ws, args, coco));
    else
        STK_TRY(load_annotations(ws, args, coco));
    STK_TRY(stk_error_prefix(check_request(&args->request, coco), "\"%s\": ", source_of(args)));
    if (wants_masks(&args->request))
        warn_of_missing_masks(ws, args, coco);
    if (args->save_preprocessed_annotations)
        STK_TRY(stk_coco_save(coco, args->save_preprocessed_annotations_dir));
    STK_TRY(list_samples(ws, args, reader));
    return stk_listing_finish(ws, &reader->listing, stk_coco_fingerprint(coco));
}

static void close_reader(void *state)
{
    coco_reader *reader = state;

    if (reader) {
        stk_coco_free(&reader->coco);
        stk_listing_free(&reader->listing);
    }
    stk_free(reader);
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    const coco_args *args = stk_args(ws);
    const coco_reader *reader = stk_state(ws);

    STK_TRY(stk_listing_read(ws, &reader->listing, index, stk_give_file_bytes));
    return stk_coco_fill_outputs(ws, &args->request, &reader->coco, &reader->coco.samples.at[index],
                                 reader->id_type);
}

const stk_op stk_op_readers_coco = {
    .size = sizeof(stk_op),
    .name = "readers.coco",
    .old_names = STK_WORDS("coco_reader"),
    .doc = "Reads a data set in COCO's format. Gives each image's encoded bytes, its objects' "
           "float32 boxes of shape (N, 4) and their int32 labels of shape (N,), and then any "
           "masks and ids that are asked for. A box that sticks out of its image by at most 1% "
           "is clipped.",
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(coco_args),
    .traits = STK_READER_TRAITS,
    .infer = infer,
    .open = open_reader,
    .close = close_reader,
    STK_LISTING_CALLBACKS,
    .read = read_sample,
};
