#include "ops/common/image_layout.h"
#include "ops/transforms/frames.h"
#include "tensor/tensor.h"

#include <math.h>

enum { AS_V1, AS_V2 };

typedef struct {
    const stk_tensor *angle, *translate, *scale, *shear, *center;
    int compat;
} affine_matrix_args;

#define PART(field, text)                                                                          \
    STK_PARAM(TENSOR, affine_matrix_args, field, .optional = true, .per_sample = true,             \
              .doc = (text))

static const stk_param params[] = {
    PART(angle, "In degrees, clockwise."),
    PART(translate, "The shift (x, y) in pixels, which comes last."),
    PART(scale, "A positive factor."),
    PART(shear, "The angles (x, y) in degrees, which come first."),
    PART(center, "The point (x, y) that only the shift moves. By default, the input's middle."),
    STK_PARAM(CHOICE, affine_matrix_args, compat, .text = "v2", .choices = STK_WORDS("v1", "v2"),
              .doc = "Which of torchvision's interfaces to equal. They differ in the last bits."),
    {0},
};

typedef struct {
    double angle, translate[2], scale, shear[2], center[2];
} parts;

/* Leaves `values` alone if there is no argument. */
static stk_status read_part(const char *name, const stk_tensor *argument, int count, double *values)
{
    stk_frames frames = {.precise = true};
    stk_numbers numbers;

    if (!argument)
        return STK_OK;
    STK_TRY(stk_read_frame_exactly(&frames, name, argument, count, &numbers));
    if (frames.count > 1)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' cannot be per frame", name);
    for (int i = 0; i < count; i++)
        values[i] = numbers.at[i];
    return STK_OK;
}

static stk_status read_parts(const affine_matrix_args *args, parts *p)
{
    STK_TRY(read_part("angle", args->angle, 1, &p->angle));
    STK_TRY(read_part("translate", args->translate, 2, p->translate));
    STK_TRY(read_part("scale", args->scale, 1, &p->scale));
    STK_TRY(read_part("shear", args->shear, 2, p->shear));
    STK_TRY(read_part("center", args->center, 2, p->center));
    if (p->scale <= 0)
        return stk_fail(STK_ERROR_ARGUMENT, "'scale' must be positive; got %g", p->scale);
    return STK_OK;
}

/* A last bit can change a pixel, so the order of the arithmetic matters. */
static double sheared(double x, double along, double down, int compat)
{
    return compat == AS_V1 ? x * tan(along) / cos(down) : x / cos(down) * tan(along);
}

static void compose_inverse(const parts *p, int compat, double (*rows)[3])
{
    const double turn = p->angle * (M_PI / 180);
    const double along = p->shear[0] * (M_PI / 180), down = p->shear[1] * (M_PI / 180);
    const double cosine = cos(turn - down), sine = sin(turn - down);

    rows[0][0] = (cos(turn) - sheared(sine, along, down, compat)) / p->scale;
    rows[0][1] = (sin(turn) + sheared(cosine, along, down, compat)) / p->scale;
    rows[1][0] = -sine / cos(down) / p->scale;
    rows[1][1] = cosine / cos(down) / p->scale;
    for (int i = 0; i < 2; i++) {
        const double x = rows[i][0] * (p->center[0] + p->translate[0]);
        const double y = rows[i][1] * (p->center[1] + p->translate[1]);

        rows[i][2] = compat == AS_V1 ? p->center[i] - (x + y) : p->center[i] - x - y;
    }
}

static stk_status describe(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_FLOAT64, 2, (const int64_t[]){2, 3});
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    STK_TRY(read_parts(stk_args(ws), &(parts){.scale = 1}));
    return describe(ws);
}

static stk_status run(stk_workspace *ws)
{
    const affine_matrix_args *args = stk_args(ws);
    stk_tensor image;

    STK_TRY(stk_as_image(stk_input(ws, 0), &image));
    const int x = stk_tensor_axis(&image, 'W'), y = stk_tensor_axis(&image, 'H');

    parts p = {.scale = 1, .center = {(double)image.shape[x] / 2, (double)image.shape[y] / 2}};
    STK_TRY(read_parts(args, &p));
    compose_inverse(&p, args->compat, stk_output(ws, 0)->data);
    return STK_OK;
}

const stk_op stk_op_affine_matrix = {
    .size = sizeof(stk_op),
    .name = "affine_matrix",
    .doc = "Gives the float64 matrix with which `warp_affine` shears, scales, turns and shifts an "
           "image as torchvision's `affine` does. Only the size of the input is read.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(affine_matrix_args),
    .traits = STK_OP_STRIDED | STK_OP_SHAPES_ONLY,
    .infer = infer,
    .setup = describe,
    .run = run,
};
