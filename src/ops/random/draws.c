#include "ops/random/draws.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"

#include <math.h>

const stk_param stk_draw_params[] = {
    STK_PARAM(INTS, stk_draw_args, shape, .optional = true, .per_sample = true, .max = INFINITY,
              .max_count = STK_MAX_RANK,
              .doc = "Of the result. By default it is the input's, or a scalar."),
    STK_PARAM(TYPE, stk_draw_args, dtype, .optional = true,
              .doc = "Element type of the result. For an integer type, draws are rounded."),
    {0},
};

stk_status stk_shape_draws(stk_workspace *ws, const stk_ints *shape, int like, stk_type type)
{
    if (like < stk_input_count(ws)) {
        if (stk_given(ws, shape))
            return stk_fail(STK_ERROR_ARGUMENT,
                            "give 'shape' or an input to take it from, not both");
        stk_shape_output(ws, 0, type, stk_input(ws, like)->ndim, stk_input(ws, like)->shape);
    } else if (!stk_is_known(ws, shape)) {
        stk_shape_output(ws, 0, type, STK_UNKNOWN, NULL);
    } else {
        stk_shape_output(ws, 0, type, (int)shape->count, shape->at);
    }
    return STK_OK;
}

void stk_fill_draws(stk_workspace *ws, double (*draw)(stk_random *random, const void *args))
{
    enum { STRETCH = 256 };
    const stk_tensor *out = stk_output(ws, 0);
    const int64_t volume = stk_tensor_volume(out);
    const void *args = stk_args(ws);
    stk_random random = stk_sample_random(ws);
    double draws[STRETCH];

    for (int64_t done = 0; done < volume; done += STRETCH) {
        const int64_t count = STK_MIN(volume - done, STRETCH);
        for (int64_t i = 0; i < count; i++)
            draws[i] = draw(&random, args);
        stk_convert((char *)out->data + (size_t)done * stk_type_size(out->type), out->type, draws,
                    STK_FLOAT64, count);
    }
}

stk_status stk_launch_draws(stk_workspace *ws, stk_distribution distribution)
{
    const stk_tensor *out = stk_output(ws, 0);
    const stk_random stream = stk_sample_random(ws);
    const stk_draw_job job = {
        .to = stk_address_of(out->data),
        .type = out->type,
        .count = stk_tensor_volume(out),
        .key = stream.key,
        .ticket = stream.ticket,
        .distribution = distribution,
    };

    return stk_enqueue(ws, &stk_kernel_draw, stk_ceil_div(job.count, STK_DRAW_THREADS), &job);
}
