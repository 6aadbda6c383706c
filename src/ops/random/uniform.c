#include "base/random_math.h"
#include "ops/common/arguments.h"
#include "ops/common/on_device.h"
#include "ops/random/draws.h"
#include "tensor/type.h"

#include <math.h>

typedef struct {
    stk_floats range, values;
    stk_draw_args draws;
} uniform_args;

static const stk_param params[] = {
    STK_PARAM(FLOATS, uniform_args, range, .list = STK_LIST(-1, 1), .per_sample = true,
              .min_count = 2, .max_count = 2, .doc = "The least value, and the bound above."),
    STK_PARAM(FLOATS, uniform_args, values, .optional = true, .per_sample = true, .min_count = 1,
              .doc = "Instead of a range: values to pick from."),
    STK_GROUP(uniform_args, draws, stk_draw_params),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const uniform_args *args = stk_args(ws);
    const float low = args->range.at[0], high = args->range.at[1];

    STK_TRY(STK_NOT_BOTH(ws, args, range, values));
    if (!isfinite(low) || !isfinite(high) || low > high)
        return stk_fail(STK_ERROR_ARGUMENT, "'range' must be finite and in order, not [%g, %g]",
                        low, high);
    return stk_shape_draws(ws, &args->draws.shape, 0, stk_type_or(args->draws.dtype, STK_FLOAT32));
}

static double pick(stk_random *random, const void *untyped)
{
    const uniform_args *args = untyped;
    return args->values.at[stk_random_below(random, (uint64_t)args->values.count)];
}

static double draw(stk_random *random, const void *untyped)
{
    const uniform_args *args = untyped;
    return stk_spread_over(stk_random_uniform(random), args->range.at[0], args->range.at[1]);
}

static stk_status run(stk_workspace *ws)
{
    const uniform_args *args = stk_args(ws);

    stk_fill_draws(ws, args->values.count ? pick : draw);
    return STK_OK;
}

static stk_status launch(stk_workspace *ws)
{
    const uniform_args *args = stk_args(ws);
    const stk_floats values = args->values;
    stk_distribution d = {STK_DRAW_RANGE, .low = args->range.at[0], .high = args->range.at[1]};

    if (values.count > 0) {
        d = (stk_distribution){STK_DRAW_LIST, .value_count = values.count};
        STK_TRY(stk_upload_for_job(ws, values.at, (size_t)values.count * sizeof(float), &d.values));
    }
    return stk_launch_draws(ws, d);
}

const stk_op stk_op_random_uniform = {
    .size = sizeof(stk_op),
    .name = "random.uniform",
    .old_names = STK_WORDS("uniform"),
    .doc =
        "Draws numbers evenly from a range or a list; float32 by default. Integers are rounded "
        "draws, so the ends of a range are half as likely as the rest: use `values` to avoid that.",
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(uniform_args),
    .traits = STK_OP_RANDOM | STK_OP_STRIDED,
    .infer = describe,
    .setup = describe,
    .run = run,
    .launch = launch,
};
