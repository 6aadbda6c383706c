/* Sequences of frames, from a folder of images for each stream. */
#include "base/alloc.h"
#include "base/arith.h"
#include "base/hash.h"
#include "codecs/image.h"
#include "formats/zip/top_folder.h"
#include "ops/readers/frame_files.h"
#include "ops/readers/listing.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file_root;
    int64_t sequence_length, step, stride;
    stk_color image_type;
    stk_reader_args reader;
} sequence_args;

typedef struct {
    stk_listing listing; /* of all frames */
    int64_t *starts;     /* each sequence's first frame in that */
    int64_t count;
} sequence_reader;

static const char *const image_patterns[] = {
    "*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tif",  "*.tiff", "*.pnm",
    "*.ppm", "*.pgm",  "*.pbm", "*.jp2", "*.webp", "*.gif",
};

static const stk_param params[] = {
    STK_PARAM(STRING, sequence_args, file_root, .required = true,
              .doc = "A folder with a folder of images for each stream: a path, an address, a zip "
                     "archive, or a folder in one."),
    STK_PARAM(INT, sequence_args, sequence_length, .required = true, .min = 1, .max = INT32_MAX,
              .doc = "The number of frames in a sequence."),
    STK_PARAM(INT, sequence_args, step, .value = 1, .min = 1, .max = INT32_MAX,
              .doc = "How many frames each sequence starts after the one before it."),
    STK_PARAM(INT, sequence_args, stride, .value = 1, .min = 1, .max = INT32_MAX,
              .doc = "A sequence takes every frame if this is 1, every other if 2, and so on."),
    STK_PARAM(COLOR, sequence_args, image_type, .value = STK_RGB,
              .doc = "Colour space of the result, as `output_type` is for `decoders.image`."),
    STK_READER_PARAMS(sequence_args, reader),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const sequence_args *args = stk_args(ws);
    const int64_t shape[] = {args->sequence_length, STK_UNKNOWN, STK_UNKNOWN,
                             stk_color_channels(args->image_type, STK_UNKNOWN)};

    if (!*args->file_root)
        return stk_fail(STK_ERROR_ARGUMENT, "`file_root` must name a folder, but is empty");
    stk_tensor_set_layout(stk_shape_output(ws, 0, STK_UINT8, 4, shape), "FHWC");
    return STK_OK;
}

static stk_status explain_no_frames(const char *root, const stk_folder_findings *found)
{
    if (found->loose_files.count)
        return stk_fail(STK_ERROR_DATA,
                        "the images in \"%s\", such as \"%s\", are not in a folder for each stream",
                        root, found->loose_files.example);
    if (found->other_files.count)
        return stk_fail(STK_ERROR_DATA,
                        "the folders in \"%s\" hold no images, but files such as \"%s\"", root,
                        found->other_files.example);
    return stk_fail(STK_ERROR_DATA, "\"%s\" has no folder with images in it", root);
}

/* DALI's order: a folder's final slash counts, so "a-b/" comes before "a/". */
static int compare_frames(const void *first, const void *second, void *context)
{
    const stk_path_entry *a = first, *b = second;
    const char *text = context;
    const int order = strcmp(text + a->folder, text + b->folder);

    return order ? order : strcmp(text + a->name, text + b->name);
}

static stk_status list_frames(stk_workspace *ws, const char *root, stk_listing *listing,
                              stk_folder_findings *found)
{
    stk_path_table *paths = &listing->paths;
    const stk_name_filter folders = {0};
    const stk_name_filter images = {.patterns = {image_patterns, STK_COUNT(image_patterns)}};

    listing->is_of_folder = true;
    STK_TRY(stk_listing_start(ws, listing, root, NULL));
    STK_TRY(stk_zip_find_classes(listing->zip, folders, images));
    STK_TRY(stk_list_classes(paths, &listing->labels, listing->storage, folders, images, found));
    stk_warn_of_finding(ws, root, &found->broken_links, "broken links are skipped");
    if (paths->count == 0)
        return explain_no_frames(root, found);
    qsort_r(paths->entries, paths->count, sizeof *paths->entries, compare_frames, paths->text);
    return STK_OK;
}

static const char *folder_of(const stk_path_table *paths, int64_t index)
{
    return paths->text + paths->entries[index].folder;
}

static const char *name_of(const stk_path_table *paths, int64_t index)
{
    return paths->text + paths->entries[index].name;
}

static int64_t stream_end(const stk_path_table *paths, int64_t begin)
{
    int64_t end = begin + 1;

    while (end < (int64_t)paths->count &&
           strcmp(folder_of(paths, end), folder_of(paths, begin)) == 0)
        end++;
    return end;
}

/* Adds the streams that have no sequence to `too_short`. */
static stk_status find_sequences(const sequence_args *args, sequence_reader *reader,
                                 stk_finding *too_short)
{
    const stk_path_table *paths = &reader->listing.paths;
    const int64_t span = (args->sequence_length - 1) * args->stride + 1;
    int64_t longest = 0;

    STK_TRY(STK_NEW(reader->starts, paths->count));
    for (int64_t begin = 0, end; begin < (int64_t)paths->count; begin = end) {
        const char *folder = folder_of(paths, begin);

        end = stream_end(paths, begin);
        longest = STK_MAX(longest, end - begin);
        if (end - begin < span && too_short->count++ == 0)
            *(char *)mempcpy(too_short->example, folder, strlen(folder) - strlen("/")) = '\0';
        for (int64_t start = begin; start + span <= end; start += args->step)
            reader->starts[reader->count++] = start;
    }
    if (reader->count == 0)
        return stk_fail(STK_ERROR_DATA,
                        "a sequence spans %" PRId64
                        " frames, but the longest stream in \"%s\" has %" PRId64,
                        span, args->file_root, longest);
    return STK_OK;
}

static void warn_of_unpadded_numbers(stk_workspace *ws, const char *root,
                                     const stk_path_table *paths)
{
    for (int64_t i = 1; i < (int64_t)paths->count; i++) {
        const char *folder = folder_of(paths, i);
        const char *before = name_of(paths, i - 1), *after = name_of(paths, i);

        if (strcmp(folder, folder_of(paths, i - 1)) == 0 && strverscmp(before, after) > 0) {
            stk_warn(ws,
                     "the frames in \"%s\" are sorted as text, so \"%s%s\" comes before \"%s%s\"; "
                     "pad their numbers with zeros",
                     root, folder, before, folder, after);
            return;
        }
    }
}

static uint64_t fingerprint(const sequence_args *args, const stk_path_table *paths)
{
    uint64_t hash = stk_path_table_fingerprint(paths);

    hash = stk_hash_number(hash, args->sequence_length);
    hash = stk_hash_number(hash, args->step);
    return stk_hash_number(hash, args->stride);
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const sequence_args *args = stk_args(ws);
    sequence_reader *reader;
    stk_folder_findings found;

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    STK_TRY(list_frames(ws, args->file_root, &reader->listing, &found));
    stk_finding *too_short = &found.empty_classes; /* so far, those with no frames */
    STK_TRY(find_sequences(args, reader, too_short));
    stk_warn_of_finding(ws, args->file_root, too_short,
                        "streams that are too short for a sequence are skipped");
    warn_of_unpadded_numbers(ws, args->file_root, &reader->listing.paths);
    return stk_listing_finish(ws, &reader->listing, fingerprint(args, &reader->listing.paths));
}

static void close_reader(void *state)
{
    sequence_reader *reader = state;

    if (!reader)
        return;
    stk_listing_free(&reader->listing);
    stk_free(reader->starts);
    stk_free(reader);
}

static void describe_reader(const void *state, stk_reader_info *info)
{
    const sequence_reader *reader = state;

    info->epoch_size = reader->count;
    info->fingerprint = reader->listing.fingerprint;
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    const sequence_args *args = stk_args(ws);
    const sequence_reader *reader = stk_state(ws);

    return stk_read_frame_files(ws, &(stk_frame_files){.listing = &reader->listing,
                                                       .first = reader->starts[index],
                                                       .count = args->sequence_length,
                                                       .stride = args->stride,
                                                       .color = args->image_type});
}

const stk_op stk_op_readers_sequence = {
    .size = sizeof(stk_op),
    .name = "readers.sequence",
    .old_names = STK_WORDS("sequence_reader"),
    .doc = "Reads and decodes sequences of frames, as uint8 FHWC. Each folder of images under "
           "`file_root`, at any depth, is a stream, whose frames are sorted by name as text. A "
           "sequence lies within one stream and is never padded, and its frames must have one "
           "size. A sample's source_info is the path of its first frame, without `file_root`.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(sequence_args),
    .job_size = sizeof(stk_frame_files_job),
    .traits = STK_READER_TRAITS,
    .infer = infer,
    .open = open_reader,
    .close = close_reader,
    .describe_reader = describe_reader,
    .read = read_sample,
};
