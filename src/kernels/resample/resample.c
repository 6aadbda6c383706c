/* Depth first, then rows, then columns. The order and the arithmetic follow from the job alone, and
 * never from the window, so that windows agree with the whole. */
#include "kernels/resample/resample.h"

#include "base/arith.h"
#include "kernels/common/scratch_layout.h"
#include "kernels/convert/convert.h"
#include "kernels/resample/loops.h"

enum {
    /* Up to here, the rounding errors of fixed point add up to less than one level. */
    MAX_FIXED_TAPS = 24,
    /* Pixels of a strip that are blended, then stored while they are in the first-level cache. */
    BLOCK = 32,
};

typedef struct resampler {
    const stk_resample_task *task;
    const stk_resample_loops *loops;
    int x_axis; /* of the tensors */
    int64_t channels;
    bool fixed_point;
    stk_resample_weights z, y, x; /* `z` is empty for images */

    float *slice; /* of a volume, blended in depth */
    void *strip;  /* transposed, after the vertical pass */
    void *block;  /* transposed, after the horizontal pass */
    float *rows;  /* what goes into `strip`, and then what comes out of `block` */
} resampler;

bool stk_resample_suits_fixed_point(const stk_resample_task *task)
{
    const stk_resample_job *job = task->job;

    if (task->out->type != STK_UINT8)
        return false;
    for (int i = 0; i < job->axis_count; i++) {
        const bool is_depth = i < job->axis_count - 2;
        if (stk_resample_taps(&job->axes[i]) > (is_depth ? 1 : MAX_FIXED_TAPS))
            return false;
    }
    return true;
}

static stk_resample_weights make_weights(const resampler *self, int axis,
                                         stk_scratch_layout *scratch)
{
    const stk_resample_task *task = self->task;
    const stk_resample_axis *along = &task->job->axes[axis - task->job->first_axis];
    stk_resample_weights weights = {.count = task->out->shape[axis],
                                    .taps = stk_resample_taps(along)};

    weights.first = stk_scratch_part(scratch, weights.count, sizeof *weights.first);
    weights.real = stk_scratch_part(scratch, weights.count * weights.taps, sizeof *weights.real);
    if (self->fixed_point)
        weights.fixed =
            stk_scratch_part(scratch, weights.count * weights.taps, sizeof *weights.fixed);
    if (scratch->memory)
        stk_resample_weigh(along, task->origin[axis], &weights);
    return weights;
}

static resampler prepare(const stk_resample_task *task, stk_scratch_layout *scratch)
{
    const stk_tensor *in = task->in;
    const int x_axis = task->job->first_axis + task->job->axis_count - 1;
    const int64_t channels = x_axis + 1 < in->ndim ? in->shape[x_axis + 1] : 1;
    const int64_t width = in->shape[x_axis] * channels;
    const int64_t block = STK_MIN(task->out->shape[x_axis], BLOCK) * channels;
    resampler self = {.task = task, .x_axis = x_axis, .channels = channels};

    self.fixed_point = stk_resample_suits_fixed_point(task);
    self.x = make_weights(&self, x_axis, scratch);
    self.y = make_weights(&self, x_axis - 1, scratch);
    if (task->job->axis_count == 3)
        self.z = make_weights(&self, x_axis - 2, scratch);
    if (self.z.taps > 1)
        self.slice = stk_scratch_part(scratch, in->shape[x_axis - 1] * width, sizeof(float));

    const int64_t column =
        self.fixed_point ? sizeof(stk_fixed_column) : STK_REAL_ROWS * sizeof(float);
    self.strip = stk_scratch_part(scratch, width, column);
    self.block = stk_scratch_part(scratch, block, column);
    if (!self.fixed_point)
        self.rows = stk_scratch_part(scratch, STK_MAX(width, block), column);
    return self;
}

/* The part of `image` from pixel (x, y) on that is `pixels` wide. */
static stk_resample_lines part_of(const resampler *self, const stk_resample_lines *image, int64_t y,
                                  int64_t x, int64_t pixels)
{
    const int64_t pixel_size = self->channels * (int64_t)stk_type_size(image->type);

    return (stk_resample_lines){(char *)image->data + y * image->stride + x * pixel_size,
                                image->type, pixels * self->channels, image->stride};
}

static void make_fixed_strip(const resampler *self, const stk_resample_lines *out,
                             const stk_resample_lines *in, int64_t y)
{
    const stk_resample_weights rows = stk_weights_part(&self->y, y, STK_FIXED_ROWS);

    self->loops->blend_rows(self->strip, in, &rows);
    for (int64_t x = 0; x < self->x.count; x += BLOCK) {
        const stk_resample_weights columns = stk_weights_part(&self->x, x, BLOCK);
        const stk_resample_lines target = part_of(self, out, y, x, columns.count);
        self->loops->blend_columns(self->block, self->strip, self->channels, &columns);
        self->loops->store_rows(&target, rows.count, self->block);
    }
}

static void make_real_strip(const resampler *self, const stk_resample_lines *out,
                            const stk_resample_lines *in, int64_t y)
{
    const stk_resample_weights rows = stk_weights_part(&self->y, y, STK_REAL_ROWS);
    const int64_t floats_per_pixel = self->channels * STK_REAL_ROWS;
    const stk_resample_lines pixels = {self->strip, STK_FLOAT32, floats_per_pixel,
                                       floats_per_pixel * (int64_t)sizeof(float)};

    self->loops->blend_lines(self->rows, in, &rows);
    for (int64_t i = rows.count * in->width; i < STK_REAL_ROWS * in->width; i++)
        self->rows[i] = 0;
    self->loops->transpose(self->strip, self->rows, STK_REAL_ROWS, in->width);
    for (int64_t x = 0; x < self->x.count; x += BLOCK) {
        const stk_resample_weights columns = stk_weights_part(&self->x, x, BLOCK);
        const stk_resample_lines target = part_of(self, out, y, x, columns.count);
        self->loops->blend_lines(self->block, &pixels, &columns);
        self->loops->transpose(self->rows, self->block, target.width, STK_REAL_ROWS);
        for (int64_t row = 0; row < rows.count; row++)
            stk_convert((char *)target.data + row * target.stride, target.type,
                        self->rows + row * target.width, STK_FLOAT32, target.width);
    }
}

/* The rows of the image that starts at `data` in `tensor`. */
static stk_resample_lines rows_of(const resampler *self, const stk_tensor *tensor, char *data)
{
    return (stk_resample_lines){data, tensor->type, tensor->shape[self->x_axis] * self->channels,
                                tensor->strides[self->x_axis - 1]};
}

static void resample_image(const resampler *self, char *out_data, stk_resample_lines in)
{
    const stk_resample_lines out = rows_of(self, self->task->out, out_data);

    if (self->fixed_point)
        for (int64_t y = 0; y < self->y.count; y += STK_FIXED_ROWS)
            make_fixed_strip(self, &out, &in, y);
    else
        for (int64_t y = 0; y < self->y.count; y += STK_REAL_ROWS)
            make_real_strip(self, &out, &in, y);
}

/* The image that slice `z` of the result is made from. */
static stk_resample_lines blend_slices(const resampler *self, char *volume, int64_t z)
{
    const stk_tensor *in = self->task->in;
    const int64_t slice_stride = in->strides[self->x_axis - 2];
    const stk_resample_weights weights = stk_weights_part(&self->z, z, 1);
    const stk_resample_lines rows = rows_of(self, in, volume);

    if (weights.taps == 1)
        return rows_of(self, in, volume + weights.first[0] * slice_stride);
    for (int64_t y = 0; y < in->shape[self->x_axis - 1]; y++) {
        const stk_resample_lines across = {volume + y * rows.stride, in->type, rows.width,
                                           slice_stride};
        self->loops->blend_lines(self->slice + y * rows.width, &across, &weights);
    }
    return (stk_resample_lines){self->slice, STK_FLOAT32, rows.width,
                                rows.width * (int64_t)sizeof(float)};
}

int64_t stk_resample_item_count(const stk_resample_task *task)
{
    int64_t items = 1;

    for (int axis = 0; axis < task->job->first_axis; axis++)
        items *= task->out->shape[axis];
    return items;
}

char *stk_resample_item(const stk_resample_task *task, const stk_tensor *tensor, int64_t n)
{
    char *data = tensor->data;

    for (int axis = task->job->first_axis - 1; axis >= 0; axis--) {
        data += n % tensor->shape[axis] * tensor->strides[axis];
        n /= tensor->shape[axis];
    }
    return data;
}

size_t stk_resample_scratch_size(const stk_resample_task *task)
{
    stk_scratch_layout sizes = {0};

    prepare(task, &sizes);
    return (size_t)sizes.used;
}

void stk_resample(const stk_resample_task *task, void *scratch, stk_simd level)
{
    const int first_axis = task->job->first_axis;
    resampler self = prepare(task, &(stk_scratch_layout){.memory = scratch});
    const int64_t items = stk_resample_item_count(task);

    self.loops = stk_resample_loops_for(level);
    for (int64_t n = 0; n < items; n++) {
        char *out = stk_resample_item(task, task->out, n);
        char *in = stk_resample_item(task, task->in, n);
        if (task->job->axis_count == 2)
            resample_image(&self, out, rows_of(&self, task->in, in));
        for (int64_t z = 0; z < self.z.count; z++)
            resample_image(&self, out + z * task->out->strides[first_axis],
                           blend_slices(&self, in, z));
    }
}
