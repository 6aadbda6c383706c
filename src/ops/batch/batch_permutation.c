#include <stoker/op.h>

typedef struct {
    bool allow_repetitions, no_fixed_points;
} permutation_args;

static const stk_param params[] = {
    STK_PARAM(BOOL, permutation_args, allow_repetitions,
              .doc = "Whether each index is drawn on its own, so that some may repeat."),
    STK_PARAM(BOOL, permutation_args, no_fixed_points,
              .doc = "Whether no sample gets its own index, unless it is alone in the batch."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_INT32, 0, NULL);
    return STK_OK;
}

static int32_t index_below(stk_random *random, int bound)
{
    return (int32_t)stk_random_below(random, (uint64_t)bound);
}

static void draw_each(stk_random *random, int32_t *indices, int count, bool avoid_own)
{
    for (int i = 0; i < count; i++) {
        const int32_t index = index_below(random, count - avoid_own);
        indices[i] = index + (avoid_own && index >= i);
    }
}

/* Fisher and Yates's shuffle. With `avoid_own`, gives up at the first fixed point. */
static bool try_shuffle(stk_random *random, int32_t *indices, int count, bool avoid_own)
{
    for (int i = 0; i < count; i++)
        indices[i] = i;
    for (int i = 0; i < count; i++) {
        const int other = i + index_below(random, count - i);
        const int32_t index = indices[other];
        if (avoid_own && index == i)
            return false;
        indices[other] = indices[i];
        indices[i] = index;
    }
    return true;
}

/* At least a third of all permutations have no fixed point, so this takes few tries. */
static void shuffle(stk_random *random, int32_t *indices, int count, bool avoid_own)
{
    while (!try_shuffle(random, indices, count, avoid_own))
        continue;
}

static stk_status run_batch(stk_workspace *ws)
{
    const permutation_args *args = stk_args(ws);
    const int count = stk_sample_count(ws);
    const bool avoid_own = args->no_fixed_points && count > 1;
    int32_t *indices = stk_scratch(ws, (size_t)count * sizeof *indices);
    stk_random random = stk_sample_random(ws); /* the first sample's */

    if (!indices)
        return STK_ERROR_MEMORY;
    if (args->allow_repetitions)
        draw_each(&random, indices, count, avoid_own);
    else
        shuffle(&random, indices, count, avoid_own);
    for (int i = 0; i < count; i++) {
        STK_TRY(stk_select_sample(ws, i));
        STK_TRY(describe(ws));
        STK_TRY(stk_allocate_output(ws, 0));
        *(int32_t *)stk_output(ws, 0)->data = indices[i];
    }
    return STK_OK;
}

const stk_op stk_op_batch_permutation = {
    .size = sizeof(stk_op),
    .name = "batch_permutation",
    .doc = "Gives each sample the index of one in its batch, as int32, for `permute_batch`. Every "
           "result that the arguments allow is equally likely. In a branch, the batch is the "
           "samples that take it.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(permutation_args),
    .traits = STK_OP_RANDOM,
    .infer = describe,
    .run_batch = run_batch,
};
