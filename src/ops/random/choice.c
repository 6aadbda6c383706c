#include "base/arith.h"
#include "base/limit.h"
#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "ops/random/draws.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    stk_floats p;
    stk_ints shape;
} choice_args;

static const stk_param params[] = {
    STK_PARAM(FLOATS, choice_args, p, .optional = true, .per_sample = true, .max = 1,
              .min_count = 1,
              .doc = "The probability of each item; they add up to 1. By default all are equal."),
    STK_PARAM(INTS, choice_args, shape, .optional = true, .per_sample = true, .max = INFINITY,
              .max_count = STK_MAX_RANK,
              .doc = "Of the draws. By default it is the second input's, or there is one draw."),
    {0},
};

typedef struct {
    uint64_t items;
    int64_t draws;
} choice_job;

enum { LIKE_INPUT = 1 };

/* Makes output 0, which has the shape of the draws, hold an item for each. */
static stk_status add_item_axes(stk_tensor *out, const stk_tensor *items)
{
    const int draw_axes = out->ndim, item_axes = STK_MAX(items->ndim - 1, 0);

    STK_TRY(stk_check_limit(STK_LIMIT_RANK, draw_axes + item_axes));
    for (int axis = 1; axis < items->ndim; axis++)
        out->shape[out->ndim++] = items->shape[axis];
    if (draw_axes > 1 || !items->layout[0])
        return STK_OK;
    const bool drops_letter = draw_axes == 0 && stk_layout_is_known(items);
    stk_tensor_set_layout(out, items->layout + drops_letter);
    return STK_OK;
}

static stk_status check_type(const stk_tensor *items)
{
    if (items->ndim == 0 && !stk_may_hold_integers(items))
        return stk_fail(STK_ERROR_DATA, "a number of items must be an integer, not %s",
                        stk_type_name(items->type));
    return STK_OK;
}

/* One probability stands for all, however many items there are. */
static stk_status check_sum(stk_floats p, uint64_t items)
{
    double sum = 0;

    for (int64_t i = 0; i < p.count; i++)
        sum += p.at[i];
    if (p.count == 1)
        sum *= (double)items;
    if (fabs(sum - 1) >= 1e-4)
        return stk_fail(STK_ERROR_ARGUMENT, "'p' must add up to 1, not %g", sum);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const choice_args *args = stk_args(ws);
    const stk_tensor *items = stk_input(ws, 0);
    stk_tensor *out = stk_output(ws, 0);

    STK_TRY(check_type(items));
    if (args->p.count > 1)
        STK_TRY(check_sum(args->p, (uint64_t)args->p.count));
    STK_TRY(stk_shape_draws(ws, &args->shape, LIKE_INPUT, items->type));
    if (out->ndim != STK_UNKNOWN && items->ndim != STK_UNKNOWN)
        return add_item_axes(out, items);
    *out = stk_unknown_tensor();
    out->type = items->type;
    return STK_OK;
}

static stk_status count_items(const stk_tensor *items, uint64_t *count)
{
    int64_t signed_count = 0;

    STK_TRY(check_type(items));
    if (items->ndim > 0) {
        *count = (uint64_t)items->shape[0];
    } else {
        stk_convert(count, STK_UINT64, items->data, items->type, 1);
        stk_convert(&signed_count, STK_INT64, items->data, items->type, 1);
    }
    if (*count == 0)
        return stk_fail(STK_ERROR_DATA, "there must be an item to choose from, but got %" PRId64,
                        signed_count);
    return STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    const choice_args *args = stk_args(ws);
    const stk_tensor *items = stk_input(ws, 0);
    choice_job *job = stk_job(ws);

    STK_TRY(count_items(items, &job->items));
    if (args->p.count > 1 && (uint64_t)args->p.count != job->items)
        return stk_fail(STK_ERROR_DATA,
                        "'p' needs a value for each of the %" PRIu64 " items; got %" PRId64,
                        job->items, args->p.count);
    if (args->p.count > 0)
        STK_TRY(check_sum(args->p, job->items));
    STK_TRY(stk_shape_draws(ws, &args->shape, LIKE_INPUT, items->type));
    STK_TRY(stk_tensor_check(stk_output(ws, 0)));
    job->draws = stk_tensor_volume(stk_output(ws, 0));
    return add_item_axes(stk_output(ws, 0), items);
}

static const double *running_sums(stk_workspace *ws, stk_floats p)
{
    double *sums = stk_scratch(ws, (size_t)p.count * sizeof *sums), sum = 0;

    for (int64_t i = 0; sums && i < p.count; i++) {
        sum += p.at[i];
        sums[i] = sum;
    }
    return sums;
}

/* The first item whose running sum is above the draw, which is never one of probability 0. */
static uint64_t weighted_draw(stk_random *random, const double *sums, uint64_t items)
{
    const double draw = stk_random_uniform(random) * sums[items - 1];
    uint64_t low = 0, high = items - 1;

    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (sums[middle] > draw)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static stk_status run(stk_workspace *ws)
{
    const choice_args *args = stk_args(ws);
    const choice_job *job = stk_job(ws);
    const stk_tensor *items = stk_input(ws, 0), *out = stk_output(ws, 0);
    stk_random random = stk_sample_random(ws);
    const double *sums = NULL;

    if (stk_tensor_volume(out) == 0)
        return STK_OK;
    if (args->p.count > 1 && !(sums = running_sums(ws, args->p)))
        return STK_ERROR_MEMORY;
    const size_t item_bytes = stk_tensor_bytes(out) / (size_t)job->draws;
    for (int64_t i = 0; i < job->draws; i++) {
        char *place = (char *)out->data + (size_t)i * item_bytes;
        const uint64_t item =
            sums ? weighted_draw(&random, sums, job->items) : stk_random_below(&random, job->items);
        if (items->ndim == 0)
            stk_convert(place, out->type, &item, STK_UINT64, 1);
        else
            memcpy(place, (const char *)items->data + item * item_bytes, item_bytes);
    }
    return STK_OK;
}

const stk_op stk_op_random_choice = {
    .size = sizeof(stk_op),
    .name = "random.choice",
    .doc = "Draws items, with replacement, from along the first axis of the input. An input that "
           "is one integer n stands for 0 to n - 1. The result has the input's type, and the shape "
           "of the draws followed by that of an item.",
    .min_inputs = 1,
    .max_inputs = 2,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(choice_args),
    .job_size = sizeof(choice_job),
    .traits = STK_OP_RANDOM,
    .infer = infer,
    .setup = setup,
    .run = run,
};
