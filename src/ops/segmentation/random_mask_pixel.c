#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "ops/common/arguments.h"
#include "ops/segmentation/uniform.h"
#include "tensor/tensor.h"

typedef struct {
    int64_t foreground;
    float threshold;
    int64_t value;
} pixel_args;

static const stk_param params[] = {
    STK_PARAM(INT, pixel_args, foreground, .per_sample = true,
              .doc = "If not 0, draws among the foreground's pixels, provided that there are any."),
    STK_PARAM(FLOAT, pixel_args, threshold, .per_sample = true,
              .doc = "The foreground is what lies above this."),
    STK_PARAM(INT, pixel_args, value, .optional = true, .per_sample = true, .min = -0x1p53,
              .max = 0x1p53, .doc = "The foreground is what equals this, instead."),
    {0},
};

enum { BLOCK = 1024, GUESSES = 32 };

typedef struct {
    const stk_tensor *mask;
    int64_t pixels;
    double level;
    bool equal;
} foreground;

static stk_status describe(stk_workspace *ws)
{
    const pixel_args *args = stk_args(ws);
    const int64_t ndim = stk_input(ws, 0)->ndim;

    STK_TRY(STK_NOT_BOTH(ws, args, threshold, value));
    stk_shape_output(ws, 0, STK_INT64, 1, &ndim);
    return STK_OK;
}

static bool takes(const foreground *f, double value)
{
    return f->equal ? value == f->level : value > f->level;
}

static bool holds(const foreground *f, int64_t pixel)
{
    return takes(f, stk_number_at(f->mask, pixel));
}

static int count_block(const foreground *f, int64_t first)
{
    const int64_t size = (int64_t)stk_type_size(f->mask->type);
    const int length = (int)STK_MIN(f->pixels - first, BLOCK);
    const char *elements = (const char *)f->mask->data + first * size;
    double values[BLOCK];
    int count = 0;

    if (stk_elements_are_equal(elements, length, size))
        return holds(f, first) ? length : 0;
    stk_convert(values, STK_FLOAT64, elements, f->mask->type, length);
    for (int i = 0; i < length; i++)
        count += takes(f, values[i]);
    return count;
}

/* Leaves `*pixel` as it is if there is no foreground. */
static stk_status draw_by_counting(stk_workspace *ws, const foreground *f, stk_random *random,
                                   int64_t *pixel)
{
    const int64_t blocks = stk_ceil_div(f->pixels, BLOCK);
    int *counts = stk_scratch(ws, (size_t)blocks * sizeof *counts);
    int64_t total = 0, block = 0;

    if (!counts)
        return STK_ERROR_MEMORY;
    for (int64_t i = 0; i < blocks; i++) {
        counts[i] = count_block(f, i * BLOCK);
        total += counts[i];
    }
    if (total == 0)
        return STK_OK;

    int64_t to_pass = (int64_t)stk_random_below(random, (uint64_t)total);
    while (to_pass >= counts[block])
        to_pass -= counts[block++];
    for (*pixel = block * BLOCK;; ++*pixel) {
        if (!holds(f, *pixel))
            continue;
        if (to_pass == 0)
            return STK_OK;
        to_pass--;
    }
}

/* A guess that hits is as uniform as counting, and spares the pass over a well filled mask. */
static stk_status draw_pixel(stk_workspace *ws, int64_t *pixel)
{
    const pixel_args *args = stk_args(ws);
    const stk_tensor *mask = stk_input(ws, 0);
    const bool equal = stk_given(ws, &args->value);
    const foreground f = {mask, stk_tensor_volume(mask),
                          equal ? (double)args->value : args->threshold, equal};
    stk_random random = stk_sample_random(ws);

    if (f.pixels == 0)
        return stk_fail(STK_ERROR_DATA, "the mask has no pixels; got %s", stk_describe(mask).text);
    for (int guess = 0; guess < GUESSES; guess++) {
        *pixel = (int64_t)stk_random_below(&random, (uint64_t)f.pixels);
        if (!args->foreground || holds(&f, *pixel))
            return STK_OK;
    }
    return draw_by_counting(ws, &f, &random, pixel);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *mask = stk_input(ws, 0);
    int64_t *coordinates = stk_output(ws, 0)->data, pixel = 0;

    STK_TRY(draw_pixel(ws, &pixel));
    for (int axis = mask->ndim - 1; axis >= 0; axis--) {
        coordinates[axis] = pixel % mask->shape[axis];
        pixel /= mask->shape[axis];
    }
    return STK_OK;
}

const stk_op stk_op_segmentation_random_mask_pixel = {
    .size = sizeof(stk_op),
    .name = "segmentation.random_mask_pixel",
    .doc = "Draws a pixel of a mask uniformly, among all or among the foreground's, and gives its "
           "coordinates as int64.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(pixel_args),
    .traits = STK_OP_RANDOM,
    .infer = describe,
    .setup = describe,
    .run = run,
};
