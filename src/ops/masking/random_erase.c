#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "kernels/noise/noise.h"
#include "ops/common/describe.h"
#include "ops/common/fill.h"
#include "ops/common/image_layout.h"
#include "ops/common/random.h"
#include "tensor/tensor.h"

#include <float.h>
#include <math.h>

typedef struct {
    float probability;
    stk_floats scale, ratio, fill_value;
    bool noise;
    int64_t num_attempts;
} erase_args;

#define RANGE .min_count = 2, .max_count = 2

static const stk_param params[] = {
    STK_PARAM(FLOAT, erase_args, probability, .value = 0.5, .max = 1, .per_sample = true,
              .doc = "The chance that a sample gets a box."),
    STK_PARAM(FLOATS, erase_args, scale, RANGE, .list = STK_LIST(0.02f, 0.33f), .max = 1,
              .doc = "Range of the box's area, as a fraction of the image's."),
    STK_PARAM(FLOATS, erase_args, ratio, RANGE, .list = STK_LIST(0.3f, 3.3f), .min = FLT_MIN,
              .max = FLT_MAX,
              .doc = "Range of the box's height over its width. Its logarithm is uniform."),
    STK_PARAM(FLOATS, erase_args, fill_value, .list = STK_LIST(0), .per_sample = true,
              .min_count = 1, .doc = "What the box gets: one value, or one for each channel."),
    STK_PARAM(BOOL, erase_args, noise,
              .doc = "Instead of `fill_value`: gives each element a standard normal number. As in "
                     "torchvision, uint8 drops its fraction and wraps around."),
    STK_PARAM(INT, erase_args, num_attempts, .value = 10, .min = 1, .max = 1000,
              .doc = "How many boxes to draw in search of one that is smaller than the image on "
                     "both axes. If none is, nothing is erased."),
    {0},
};

typedef struct {
    int axes[2]; /* H and W */
    int64_t corner[2], size[2];
} erase_job;

static stk_status describe(stk_workspace *ws)
{
    const erase_args *args = stk_args(ws);
    stk_tensor image;

    STK_TRY(stk_as_image(stk_input(ws, 0), &image));
    stk_output_like(ws, 0, &image);
    if (!stk_rank_and_layout_are_known(&image))
        return STK_OK;
    return stk_check_fill_value(args->fill_value, &image);
}

static stk_status check_order(const char *name, stk_floats range)
{
    if (range.at[0] <= range.at[1])
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT, "'%s' must go from low to high; got (%g, %g)", name,
                    range.at[0], range.at[1]);
}

static stk_status infer(stk_workspace *ws)
{
    const erase_args *args = stk_args(ws);

    if (args->noise && stk_given(ws, &args->fill_value))
        return stk_fail(STK_ERROR_ARGUMENT, "'noise' cannot be combined with 'fill_value'");
    STK_TRY(check_order("scale", args->scale));
    STK_TRY(check_order("ratio", args->ratio));
    return describe(ws);
}

static bool try_box(const erase_args *args, stk_random *random, const stk_tensor *image,
                    erase_job *job)
{
    const int64_t extents[2] = {image->shape[job->axes[0]], image->shape[job->axes[1]]};
    const double share = stk_random_between(random, args->scale.at[0], args->scale.at[1]);
    const double ratio =
        exp(stk_random_between(random, logf(args->ratio.at[0]), logf(args->ratio.at[1])));
    const double area = share * (double)extents[0] * (double)extents[1];
    const double size[2] = {nearbyint(sqrt(area * ratio)), nearbyint(sqrt(area / ratio))};

    if (size[0] >= (double)extents[0] || size[1] >= (double)extents[1])
        return false;
    for (int i = 0; i < 2; i++) {
        job->size[i] = (int64_t)size[i];
        job->corner[i] =
            (int64_t)stk_random_below(random, (uint64_t)(extents[i] - job->size[i]) + 1);
    }
    return true;
}

static stk_status setup(stk_workspace *ws)
{
    const erase_args *args = stk_args(ws);
    const stk_tensor *out = stk_output(ws, 0);
    erase_job *job = stk_job(ws);
    stk_random random = stk_sample_random(ws);

    STK_TRY(describe(ws));
    *job = (erase_job){.axes = {stk_tensor_axis(out, 'H'), stk_tensor_axis(out, 'W')}};
    int64_t attempts = stk_random_uniform(&random) < args->probability ? args->num_attempts : 0;
    while (attempts > 0 && !try_box(args, &random, out, job))
        attempts--;
    stk_note_draws(ws, (int64_t[]){job->corner[0], job->corner[1], job->size[0], job->size[1]}, 4);
    return STK_OK;
}

static void store_noise(void *to, stk_type type, const float *normals)
{
    if (type == STK_UINT8)
        for (int i = 0; i < STK_NOISE_CHUNK; i++)
            ((uint8_t *)to)[i] = (uint8_t)(int)normals[i];
    else
        stk_convert(to, type, normals, STK_FLOAT32, STK_NOISE_CHUNK);
}

/* Gives `filler`, which has a type and a shape, its elements. */
static stk_status make_noise(stk_workspace *ws, stk_tensor *filler)
{
    enum { FIRST_CHUNK = 1 << 16 }; /* beyond the draws for the box */
    const stk_noise_kernels *kernels = stk_noise_kernels_for(stk_simd_level());
    const stk_random stream = stk_sample_random(ws);
    const size_t count = (size_t)stk_ceil_div(stk_tensor_volume(filler), STK_NOISE_CHUNK);
    const size_t chunk_bytes = STK_NOISE_CHUNK * stk_type_size(filler->type);
    char *elements = stk_scratch(ws, count * chunk_bytes);
    uint32_t words[STK_NOISE_CHUNK];
    float normals[STK_NOISE_CHUNK];

    if (!elements)
        return STK_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        kernels->bits(words, &stream, FIRST_CHUNK + i);
        kernels->normals(normals, words);
        store_noise(elements + i * chunk_bytes, filler->type, normals);
    }
    stk_tensor_set_dense_strides(filler);
    filler->data = stk_upload(ws, elements, stk_tensor_bytes(filler));
    return filler->data ? STK_OK : STK_ERROR_MEMORY;
}

static stk_status run(stk_workspace *ws)
{
    const erase_args *args = stk_args(ws);
    const erase_job *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);

    if (stk_tensor_volume(out) == 0)
        return STK_OK;
    STK_TRY(stk_copy(ws, out, stk_input(ws, 0)));
    if (job->size[0] == 0 || job->size[1] == 0)
        return STK_OK;

    stk_tensor box = *out;
    for (int i = 0; i < 2; i++)
        stk_tensor_narrow(&box, job->axes[i], job->corner[i], job->size[i]);
    stk_tensor filler = box;
    if (args->noise)
        STK_TRY(make_noise(ws, &filler));
    else
        STK_TRY(
            stk_make_filler_from_values(ws, &filler, args->fill_value, stk_tensor_axis(out, 'C')));
    stk_barrier(ws);
    return stk_copy(ws, &box, &filler);
}

const stk_op stk_op_random_erase = {
    .size = sizeof(stk_op),
    .name = "random_erase",
    .doc = "Fills a random box with a value or with noise, as torchvision's RandomErasing does. An "
           "input with no layout is taken as HW, HWC, DHWC or FDHWC.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(erase_args),
    .job_size = sizeof(erase_job),
    .traits = STK_OP_RANDOM | STK_OP_STRIDED,
    .infer = infer,
    .setup = setup,
    .run = run,
    .launch = run,
};
