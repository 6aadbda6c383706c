#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/geometry/padding.h"

#include <inttypes.h>

typedef struct {
    stk_padding_args margins;
    stk_ints size;
    bool pad_if_needed;
} random_crop_args;

static const stk_param params[] = {
    STK_PARAM(INTS, random_crop_args, size, .required = true, .min = 1, .max = STK_LONGEST_MARGIN,
              .min_count = 1, .max_count = 2,
              .doc = "Of the window: (height, width), or one number for both."),
    STK_GROUP(random_crop_args, margins, stk_padding_params),
    STK_PARAM(BOOL, random_crop_args, pad_if_needed,
              .doc = "Where the image with its margins is smaller than the window, widens both "
                     "margins by the difference. Otherwise that is an error."),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const random_crop_args *args = stk_args(ws);
    stk_padded_cut job;

    STK_TRY(stk_padding_begin(ws, &job));
    for (int i = 0; i < 2; i++)
        if (job.sides[i].axis >= 0)
            stk_output(ws, 0)->shape[job.sides[i].axis] = STK_NTH(args->size, i);
    return STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    const random_crop_args *args = stk_args(ws);
    stk_padded_cut *job = stk_job(ws);
    stk_random random = stk_sample_random(ws);
    int64_t corner[2];

    STK_TRY(stk_padding_begin(ws, job));
    for (int i = 0; i < 2; i++) {
        stk_padded_side *side = &job->sides[i];
        const int64_t length = STK_NTH(args->size, i);
        const int64_t missing = STK_MAX(length - stk_padded_extent(side), 0);

        if (missing && !args->pad_if_needed)
            return stk_fail(STK_ERROR_DATA,
                            "the window is %" PRId64 " long on axis %c, where the image with its "
                            "margins has %" PRId64 "; pad_if_needed can widen them",
                            length, "HW"[i], stk_padded_extent(side));
        side->before += missing;
        side->after += missing;
        const uint64_t places = (uint64_t)(stk_padded_extent(side) - length + 1);
        const int64_t start = (int64_t)stk_random_below(&random, places);

        STK_TRY(stk_padding_choose(ws, job, side, start, length));
        corner[i] = start - side->before;
    }
    stk_note_draws(ws, corner, 2);
    return STK_OK;
}

const stk_op stk_op_random_crop = {
    .size = sizeof(stk_op),
    .name = "random_crop",
    .doc = "Adds margins as `pad_image` does and cuts out a window, each place being as likely as "
           "any other, as torchvision's RandomCrop does. Only the window is made.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(random_crop_args),
    .job_size = sizeof(stk_padded_cut),
    .traits = STK_CUT_TRAITS | STK_OP_RANDOM,
    .infer = infer,
    .setup = setup,
    .input_region = stk_padding_input_region,
    .run = stk_padding_run,
    .launch = stk_padding_run,
};
