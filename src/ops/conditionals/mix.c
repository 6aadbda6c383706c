#include <stoker/op.h>

enum { MOST_SOURCES = 4096 };

typedef struct {
    int64_t n;
    stk_ints weights;
    int64_t epoch_size;
} mix_args;

static const stk_param params[] = {
    STK_PARAM(INT, mix_args, n, .value = 1, .min = 1, .max = MOST_SOURCES,
              .doc = "The number of sources."),
    STK_PARAM(INTS, mix_args, weights, .optional = true, .max = 0x1p52,
              .doc =
                  "Whole numbers in proportion to the sources' shares. By default, their lengths."),
    STK_PARAM(INT, mix_args, epoch_size, .optional = true, .min = 1, .max = 0x1p38,
              .doc = "The samples in a loader's epoch. By default, as many as the sources have."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_INT32, 0, NULL);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    return stk_sample_source(ws, stk_output(ws, 0)->data);
}

const stk_op stk_op_mix = {
    .size = sizeof(stk_op),
    .name = "mix",
    .doc = "Gives the number of each sample's source. The readers in the branches of a split by it "
           "are those sources.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(mix_args),
    /* Like a draw, it follows from the ticket. An impure node would keep readers from reading
       ahead. */
    .traits = STK_OP_MIXES | STK_OP_RANDOM | STK_OP_HIDDEN,
    .infer = describe,
    .setup = describe,
    .run = run,
};
