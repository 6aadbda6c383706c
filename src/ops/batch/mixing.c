#include "ops/batch/mixing.h"

#include "kernels/convert/convert.h"
#include "kernels/elementwise/mix.h"
#include "ops/common/fill.h"
#include "ops/random/beta.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <inttypes.h>

enum { IMAGE, LABEL };

const stk_param stk_mixing_params[] = {
    STK_PARAM(FLOAT, stk_mixing_args, alpha, .value = 1,
              .doc = "A sample's own share is drawn from Beta(alpha, alpha). The smaller it is, "
                     "the more often one of the two images prevails."),
    STK_PARAM(INT, stk_mixing_args, num_classes, .optional = true, .min = 1, .max = INT32_MAX,
              .doc = "Needed if labels are the numbers of classes."),
    STK_PARAM(CHOICE, stk_mixing_args, draw, .choices = STK_WORDS("batch", "sample"),
              .text = "batch",
              .doc = "Whether one draw holds for the batch, as in torchvision, or each sample has "
                     "its own."),
    STK_PARAM(FLOAT, stk_mixing_args, label_smoothing, .max = 1,
              .doc = "The part of each label's weight that is spread evenly over all classes, as "
                     "in timm's Mixup."),
    STK_PARAM(FLOAT, stk_mixing_args, probability, .value = 1, .max = 1,
              .doc =
                  "Of mixing. Otherwise the image stays as it is, and its label is only smoothed."),
    {0},
};

/* The length of the soft label, which is 0 if nothing says. */
static int64_t count_classes(const stk_workspace *ws, const stk_tensor *label)
{
    const stk_mixing_args *args = stk_args(ws);

    if (stk_given(ws, &args->num_classes))
        return args->num_classes;
    return label->ndim == 1 ? label->shape[0] : 0;
}

/* Readers give a class's number as a vector of one. */
static bool is_class_number(const stk_tensor *label)
{
    return stk_type_is_integer(label->type) && label->ndim <= 1 && stk_tensor_volume(label) == 1;
}

static stk_status check_label(const stk_workspace *ws, const stk_tensor *label)
{
    const stk_mixing_args *args = stk_args(ws);

    if (is_class_number(label)) {
        if (!stk_given(ws, &args->num_classes))
            return stk_fail(STK_ERROR_ARGUMENT, "integer labels need 'num_classes'");
        return STK_OK;
    }
    if (label->ndim != 1 || label->shape[0] != count_classes(ws, label))
        return stk_fail(STK_ERROR_DATA,
                        "a label must be one integer, or a vector with a weight for each class; "
                        "got %s",
                        stk_describe(label).text);
    return STK_OK;
}

stk_status stk_mixing_infer(stk_workspace *ws)
{
    const stk_mixing_args *args = stk_args(ws);
    const stk_tensor *label = stk_input(ws, LABEL);
    const bool has_count = stk_given(ws, &args->num_classes);

    STK_TRY(stk_check_beta_shape("alpha", args->alpha));
    stk_output_like(ws, IMAGE, stk_input(ws, IMAGE));
    stk_shape_output(ws, LABEL, STK_FLOAT32, 1, has_count ? &args->num_classes : NULL);
    return stk_tensor_is_known(label) ? check_label(ws, label) : STK_OK;
}

typedef struct {
    stk_tensor image, label;
    int64_t classes, class_number; /* -1 for a soft label */
} example;

static stk_status select_example(stk_workspace *ws, int sample, example *x)
{
    STK_TRY(stk_select_sample(ws, sample));
    x->image = *stk_input(ws, IMAGE);
    x->label = *stk_input(ws, LABEL);
    x->classes = count_classes(ws, &x->label);
    x->class_number = -1;
    STK_TRY(check_label(ws, &x->label));
    if (!is_class_number(&x->label))
        return STK_OK;

    const double number = stk_number_at(&x->label, 0);
    if (number < 0 || number >= (double)x->classes)
        return stk_fail(STK_ERROR_DATA, "labels must lie between 0 and %" PRId64 "; got %.0f",
                        x->classes - 1, number);
    x->class_number = (int64_t)number;
    return STK_OK;
}

static stk_status check_alike(const char *what, const stk_tensor *a, const stk_tensor *b)
{
    if (a->type == b->type && stk_tensor_same_shape(a, b))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "the %s of a batch must have one shape and type; got %s and %s",
                    what, stk_describe(a).text, stk_describe(b).text);
}

static float smooth(const stk_workspace *ws, const stk_tensor *label, float weight)
{
    const float smoothing = ((const stk_mixing_args *)stk_args(ws))->label_smoothing;

    return weight * (1 - smoothing) + smoothing / (float)label->shape[0];
}

static stk_status set_weight(stk_workspace *ws, const stk_tensor *label, int64_t class_number,
                             float weight)
{
    stk_tensor element = *label;

    stk_tensor_narrow(&element, 0, class_number, 1);
    return stk_fill(ws, &element, smooth(ws, label, weight));
}

/* Only the two weights have to reach the GPU. */
static stk_status mix_class_numbers(stk_workspace *ws, const stk_tensor *label, int64_t own,
                                    int64_t partner, stk_mix_weights weights)
{
    STK_TRY(stk_fill(ws, label, smooth(ws, label, 0)));
    stk_barrier(ws);
    if (own == partner)
        return set_weight(ws, label, own, weights.a + weights.b);
    STK_TRY(set_weight(ws, label, own, weights.a));
    return set_weight(ws, label, partner, weights.b);
}

static stk_status mix_vectors(stk_workspace *ws, const stk_tensor *label, const stk_tensor *own,
                              const stk_tensor *partner, stk_mix_weights weights)
{
    float *soft = stk_scratch(ws, stk_tensor_bytes(label));
    stk_tensor mixed = *label;

    if (!soft)
        return STK_ERROR_MEMORY;
    for (int64_t i = 0; i < label->shape[0]; i++)
        soft[i] = smooth(ws, label,
                         stk_weighted_mean(weights, (float)stk_number_at(own, i),
                                           (float)stk_number_at(partner, i)));
    STK_TRY(stk_make_filler(ws, &mixed, soft, 0));
    return stk_copy(ws, label, &mixed);
}

static stk_status mix_pair(stk_workspace *ws, stk_image_mixer *mix, const example *own,
                           const example *partner, stk_random random)
{
    const stk_mixing_args *args = stk_args(ws);
    /* Certainty takes no draw, which would shift those that stored states rely on. */
    const bool mixes = args->probability == 1 || stk_random_uniform(&random) < args->probability;
    double share = mixes ? stk_draw_beta(&random, args->alpha, args->alpha) : 1;

    STK_TRY(check_alike("images", &own->image, &partner->image));
    STK_TRY(check_alike("labels", &own->label, &partner->label));
    const stk_tensor *image = stk_output_like(ws, IMAGE, &own->image);
    const stk_tensor *label = stk_shape_output(ws, LABEL, STK_FLOAT32, 1, &own->classes);

    STK_TRY(stk_allocate_output(ws, IMAGE));
    STK_TRY(stk_allocate_output(ws, LABEL));
    STK_TRY(mixes ? mix(ws, image, &own->image, &partner->image, &random, &share)
                  : stk_copy(ws, image, &own->image));

    const stk_mix_weights weights = stk_mix_weights_of(share);
    if (own->class_number >= 0)
        return mix_class_numbers(ws, label, own->class_number, partner->class_number, weights);
    return own->classes > 0 ? mix_vectors(ws, label, &own->label, &partner->label, weights)
                            : STK_OK;
}

stk_status stk_mix_batch(stk_workspace *ws, stk_image_mixer *mix)
{
    const stk_mixing_args *args = stk_args(ws);
    const int count = stk_sample_count(ws);
    /* The batch's draws are its first sample's, since a ticket outlasts a resume. */
    const stk_random first = stk_sample_random(ws);
    example own, partner;

    STK_TRY(select_example(ws, count - 1, &partner));
    for (int i = 0; i < count; i++, partner = own) {
        STK_TRY(select_example(ws, i, &own));
        STK_TRY(mix_pair(ws, mix, &own, &partner,
                         args->draw == STK_DRAW_PER_BATCH ? first : stk_sample_random(ws)));
    }
    return STK_OK;
}
