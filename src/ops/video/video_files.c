#include "ops/video/video_files.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/hash.h"
#include "ops/common/arguments.h"
#include "ops/readers/listing.h"

static const char *const endings[] = {"*.mp4", "*.m4v", "*.mov", "*.3gp",  "*.mkv", "*.webm",
                                      "*.avi", "*.ts",  "*.mts", "*.m2ts", "*.flv", "*.ivf"};

static const stk_param file_params[] = {
    STK_PARAM(STRING, stk_file_set_args, file_root, .optional = true,
              .doc =
                  "A folder with a folder for each class, as for `readers.file`. With "
                  "`file_list` or `filenames`, the folder that their relative paths start from."),
    STK_PARAM(STRING, stk_file_set_args, file_list, .optional = true,
              .doc = "A list as for `readers.file`, in which a start and an end may follow each "
                     "label. Negative ones count back from the video's end."),
    {.size = sizeof(stk_param),
     .kind = STK_PARAM_STRINGS,
     .name = "filenames",
     .offset = offsetof(stk_file_set_args, files),
     .old_name = "files",
     .optional = true,
     .doc = "The paths or addresses to read."},
    STK_PARAM(INTS, stk_file_set_args, labels, .optional = true, .min = INT32_MIN, .max = INT32_MAX,
              .doc = "A label for each of `filenames`; an empty list numbers them from 0. Without "
                     "this, `filenames` give no labels."),
    STK_PARAM(STRINGS, stk_file_set_args, file_filters, .optional = true,
              .doc = "Shell patterns for the names of the files to take from the class folders. By "
                     "default, the extensions mp4, m4v, mov, 3gp, mkv, webm, avi, ts, mts, m2ts, "
                     "flv and ivf."),
    STK_ALL_OF(stk_file_set_params),
    {0},
};

const stk_param stk_video_reader_params[] = {
    STK_GROUP(stk_video_reader_args, files, file_params),
    STK_GROUP(stk_video_reader_args, frame, stk_frame_params),
    STK_GROUP(stk_video_reader_args, extras, stk_extra_params),
    {0},
};

const stk_param stk_range_params[] = {
    STK_PARAM(CHOICE, stk_range_args, file_list_format,
              .choices = STK_WORDS("timestamps", "frames"), .text = "timestamps",
              .doc = "Whether the starts and ends in `file_list` are seconds from the first frame, "
                     "or numbers of frames. The frame at the end is left out."),
    STK_PARAM(CHOICE, stk_range_args, file_list_rounding, .text = "start_down_end_up",
              .choices = STK_WORDS("start_down_end_up", "start_up_end_down", "all_up", "all_down"),
              .doc = "Which way a start or an end between two frames goes."),
    {0},
};

stk_range_rule stk_range_rule_of(const stk_range_args *args)
{
    const int way = args->file_list_rounding;

    return (stk_range_rule){args->file_list_format == STK_RANGE_IN_FRAMES,
                            way == STK_ROUND_INWARDS || way == STK_ROUND_UP,
                            way == STK_ROUND_OUTWARDS || way == STK_ROUND_UP};
}

static bool has_labels(const stk_file_set_args *files)
{
    return files->files.count == 0 || files->labels.at || files->label_texts.count;
}

int stk_count_video_outputs(const void *args)
{
    const stk_video_reader_args *shared = args;

    return 1 + has_labels(&shared->files) + stk_count_extras(&shared->extras);
}

/* DALI's defaults are empty texts, which programs pass on. */
static stk_file_set_args file_args_of(const stk_workspace *ws)
{
    stk_file_set_args files = ((const stk_video_reader_args *)stk_args(ws))->files;

    files.file_root = files.file_root && *files.file_root ? files.file_root : NULL;
    files.file_list = files.file_list && *files.file_list ? files.file_list : NULL;
    return files;
}

stk_status stk_infer_video_reader(stk_workspace *ws, int64_t clip_count)
{
    const stk_video_reader_args *args = stk_args(ws);
    const stk_file_set_args files = file_args_of(ws);

    if (!files.files.count && !files.file_list && !files.file_root)
        return stk_fail(STK_ERROR_ARGUMENT, "one of `file_root`, `file_list` and `filenames` is "
                                            "needed, and must not be empty");
    if (files.files.count && files.file_list)
        return stk_fail(STK_ERROR_ARGUMENT, "`filenames` cannot be combined with `file_list`");
    STK_TRY(stk_check_file_set(ws, &args->files, files.labels.count + files.label_texts.count > 0,
                               "filenames"));
    STK_TRY(stk_check_frame_args(&args->frame));
    stk_describe_clip(ws);
    if (has_labels(&files))
        stk_shape_label(ws, &files);
    return stk_describe_extras(ws, &args->extras, clip_count);
}

stk_status stk_list_videos(stk_workspace *ws, stk_range_rule rule, stk_video_list *list)
{
    const stk_file_set_args files = file_args_of(ws);
    stk_listing *listing = &list->listing;

    list->rule = rule;
    list->storage = stk_node_storage(ws);
    listing->ranges.are_allowed = true;
    STK_TRY(stk_video_library_create(list->storage, &list->library));
    STK_TRY(stk_list_file_set(ws, &files, (stk_strings){endings, STK_COUNT(endings)}, listing));
    if (listing->ranges.at)
        listing->fingerprint = stk_hash_bytes(listing->fingerprint, listing->ranges.at,
                                              listing->paths.count * sizeof(stk_time_range));
    return STK_OK;
}

void stk_free_video_list(stk_video_list *list)
{
    stk_video_library_destroy(list->library);
    stk_listing_free(&list->listing);
}

stk_status stk_open_video_list(stk_workspace *ws, const stk_range_args *ranges, void **state)
{
    *state = stk_calloc(1, sizeof(stk_video_list));
    return *state ? stk_list_videos(ws, stk_range_rule_of(ranges), *state) : STK_ERROR_MEMORY;
}

void stk_close_video_list(void *state)
{
    if (state)
        stk_free_video_list(state);
    stk_free(state);
}

static stk_status give_frames(stk_workspace *ws, const stk_video *video, stk_span span,
                              stk_frame_chooser *choose, const void *context)
{
    const stk_video_reader_args *args = stk_args(ws);
    stk_clip head = stk_start_clip(video, &args->frame);
    stk_selection selection;

    STK_TRY(choose(ws, span, context, &selection, &head));
    STK_TRY(stk_give_clip(ws, video, head, selection.frames));
    return stk_give_extras(ws, &args->extras, video, &selection);
}

stk_status stk_read_video(stk_workspace *ws, const stk_video_list *list, size_t file,
                          stk_frame_chooser *choose, const void *context)
{
    const stk_video_reader_args *args = stk_args(ws);
    char name[PATH_MAX];
    stk_video video;
    stk_span span;

    STK_TRY(stk_listing_set_source(ws, &list->listing.paths, file));
    if (has_labels(&args->files))
        STK_TRY(stk_give_label(ws, &args->files, &list->listing, file));
    STK_TRY(stk_open_listed_video(list, file, name, &video, &span));
    const stk_status status = give_frames(ws, &video, span, choose, context);
    stk_close_video(&video);
    return status;
}
