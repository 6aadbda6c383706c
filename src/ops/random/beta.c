#include "ops/random/beta.h"

#include "ops/random/draws.h"
#include "tensor/type.h"

#include <math.h>

typedef struct {
    float alpha, beta;
    stk_draw_args draws;
} beta_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, beta_args, alpha, .value = 1, .per_sample = true,
              .doc = "Positive; the greater it is, the nearer draws lie to 1."),
    STK_PARAM(FLOAT, beta_args, beta, .value = 1, .per_sample = true,
              .doc = "Positive; the greater it is, the nearer draws lie to 0."),
    STK_GROUP(beta_args, draws, stk_draw_params),
    {0},
};

stk_status stk_check_beta_shape(const char *name, float value)
{
    if (!(value > 0) || isinf(value))
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' must be positive and finite, not %g", name,
                        value);
    return STK_OK;
}

static stk_status describe(stk_workspace *ws)
{
    const beta_args *args = stk_args(ws);

    STK_TRY(stk_check_beta_shape("alpha", args->alpha));
    STK_TRY(stk_check_beta_shape("beta", args->beta));
    return stk_shape_draws(ws, &args->draws.shape, 0, stk_type_or(args->draws.dtype, STK_FLOAT32));
}

static double log_of_uniform(stk_random *random)
{
    return log(1 - stk_random_uniform(random));
}

/* Marsaglia and Tsang's method. For a small shape the draw itself would underflow. */
static double log_of_gamma_draw(stk_random *random, double shape)
{
    if (shape < 1) {
        const double boost = log_of_uniform(random) / shape;
        return log_of_gamma_draw(random, shape + 1) + boost;
    }
    const double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        const double x = stk_random_normal(random), root = 1 + c * x, v = root * root * root;
        if (v > 0 && log_of_uniform(random) < x * x / 2 + d * (1 - v + log(v)))
            return log(d * v);
    }
}

/* x / (x + y), for two gamma draws. */
double stk_draw_beta(stk_random *random, float alpha, float beta)
{
    const double log_x = log_of_gamma_draw(random, alpha);
    const double log_y = log_of_gamma_draw(random, beta);

    return 1 / (1 + exp(log_y - log_x));
}

static double draw(stk_random *random, const void *untyped)
{
    const beta_args *args = untyped;

    return stk_draw_beta(random, args->alpha, args->beta);
}

static stk_status run(stk_workspace *ws)
{
    stk_fill_draws(ws, draw);
    return STK_OK;
}

const stk_op stk_op_random_beta = {
    .size = sizeof(stk_op),
    .name = "random.beta",
    .doc = "Draws numbers between 0 and 1 from a beta distribution; float32 by default.",
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(beta_args),
    .traits = STK_OP_RANDOM | STK_OP_STRIDED,
    .infer = describe,
    .setup = describe,
    .run = run,
};
