#include "ops/readers/frame_files.h"

#include "base/arith.h"
#include "codecs/image.h"
#include "tensor/tensor.h"

#include <inttypes.h>

enum { F, H, W, C };

static void *take_memory(void *ws, size_t bytes)
{
    stk_frame_files_job *job = stk_job(ws);
    const size_t offset = job->used;

    job->used += stk_align_up(bytes, STK_CACHE_LINE);
    return job->memory && job->used <= job->size ? job->memory + offset : stk_scratch(ws, bytes);
}

/* Makes room for what the last frame took, and half as much again. */
static stk_status reuse_memory(stk_workspace *ws, stk_frame_files_job *job)
{
    if (job->used > job->size) {
        job->size = job->used + job->used / 2;
        if (!(job->memory = stk_scratch(ws, job->size)))
            return STK_ERROR_MEMORY;
    }
    job->used = 0;
    return STK_OK;
}

/* The first frame gives the sequence its shape, and the others must fit that. */
static stk_status fit_output(stk_workspace *ws, const stk_encoded_image *image)
{
    const stk_frame_files_job *job = stk_job(ws);
    const int64_t shape[] = {job->files->count, image->height, image->width,
                             stk_color_channels(job->files->color, image->channels)};
    const int64_t *known = stk_output(ws, 0)->shape;
    stk_path first;

    if (job->frame == 0) {
        stk_tensor_set_layout(stk_shape_output(ws, 0, STK_UINT8, 4, shape), "FHWC");
        return stk_allocate_output(ws, 0);
    }
    if (memcmp(shape, known, sizeof shape) == 0)
        return STK_OK;
    stk_path_table_get(&job->files->listing->paths, (size_t)job->files->first, &first);
    return stk_fail(STK_ERROR_DATA,
                    "the frames of a sequence must have one shape, but this one has (%" PRId64
                    ", %" PRId64 ", %" PRId64 ") and \"%s\" has (%" PRId64 ", %" PRId64 ", %" PRId64
                    ")",
                    shape[H], shape[W], shape[C], first.listed, known[H], known[W], known[C]);
}

static stk_status decode_frame(stk_workspace *ws, const stk_encoded_image *image)
{
    const stk_frame_files_job *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);
    stk_decoding window = {
        .image = image,
        .height = image->height,
        .width = image->width,
        .color = job->files->color,
        .pixels = (uint8_t *)out->data + job->frame * out->strides[F],
        .row_stride = out->strides[H],
        .scratch = take_memory,
        .context = ws,
    };

    STK_TRY(stk_decode_image(&window));
    if (window.warning[0])
        stk_warn(ws, "%s", window.warning);
    return STK_OK;
}

static stk_status read_frame(stk_workspace *ws, const stk_file *file)
{
    stk_encoded_image image;

    if (file->size == 0)
        return stk_fail(STK_ERROR_DATA, "\"%s\" is empty", file->path);
    void *bytes = take_memory(ws, (size_t)file->size);
    if (!bytes)
        return STK_ERROR_MEMORY;
    STK_TRY(stk_file_read(file, 0, bytes, file->size));
    STK_TRY(stk_read_image_header(&image, bytes, (size_t)file->size));
    STK_TRY(stk_check_image_size(&image));
    STK_TRY(fit_output(ws, &image));
    return decode_frame(ws, &image);
}

stk_status stk_read_frame_files(stk_workspace *ws, const stk_frame_files *files)
{
    stk_frame_files_job *job = stk_job(ws);
    stk_path first;

    for (*job = (stk_frame_files_job){.files = files}; job->frame < files->count; job->frame++) {
        STK_TRY(reuse_memory(ws, job));
        STK_TRY(stk_listing_read(ws, files->listing, files->first + job->frame * files->stride,
                                 read_frame));
    }
    stk_path_table_get(&files->listing->paths, (size_t)files->first, &first);
    return stk_set_source(ws, first.full, (int)(first.listed - first.full));
}
