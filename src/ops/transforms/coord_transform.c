#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "ops/common/image_layout.h"
#include "ops/transforms/frames.h"
#include "tensor/tensor.h"

enum { BLOCK = 128 };

typedef struct {
    const stk_tensor *M, *T, *MT;
    stk_type dtype;
} coord_transform_args;

static const stk_param params[] = {
    STK_PER_FRAME(coord_transform_args, M, .optional = true,
                  .doc = "The matrix, with a column for each coordinate of the input and a row for "
                         "each of the result. One number scales. By default, the identity."),
    STK_PER_FRAME(coord_transform_args, T, .optional = true,
                  .doc = "The translation: a number for each row of `M`, or one for all."),
    STK_PER_FRAME(coord_transform_args, MT, .optional = true,
                  .doc = "Instead of those two: `M` with `T` as its last column, as the operators "
                         "under `transforms` make it. One number scales."),
    STK_PARAM(TYPE, coord_transform_args, dtype, .value = STK_FLOAT32,
              .doc = "Element type of the result. Integers are rounded and saturate."),
    {0},
};

/* A map that need not be square. */
typedef struct {
    int rows, columns;
    stk_affine affine;
} projection;

static stk_status set_matrix(projection *map, const stk_numbers *numbers, const stk_tensor *given,
                             bool with_offset)
{
    const int width = map->columns + with_offset;
    const bool has_rows = given->ndim - stk_is_sequence(given) > 1;

    if (numbers->count == 1) {
        for (int i = 0; i < map->rows; i++)
            map->affine.matrix[i][i] = numbers->at[0];
        return STK_OK;
    }
    map->rows = numbers->count / width;
    if (numbers->count % width || map->rows < 1 || map->rows > STK_MAX_COORDINATES ||
        (has_rows && given->shape[given->ndim - 1] != width))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "for points of %d coordinates, '%s' must have 1 to %d rows of %d; got %s",
                        map->columns, numbers->name, STK_MAX_COORDINATES, width,
                        stk_describe(given).text);
    for (int i = 0; i < map->rows; i++) {
        for (int j = 0; j < map->columns; j++)
            map->affine.matrix[i][j] = numbers->at[i * width + j];
        map->affine.offset[i] = with_offset ? numbers->at[i * width + map->columns] : 0;
    }
    return STK_OK;
}

static stk_status read_map(const stk_workspace *ws, stk_frames *frames, projection *map)
{
    const coord_transform_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0), *matrix = args->MT ? args->MT : args->M;
    const int columns = (int)in->shape[in->ndim - 1];
    stk_numbers numbers;

    *map = (projection){columns, columns, stk_affine_identity(columns)};
    if (matrix) {
        STK_TRY(stk_read_frame(frames, args->MT ? "MT" : "M", matrix, &numbers));
        STK_TRY(set_matrix(map, &numbers, matrix, args->MT != NULL));
    }
    STK_TRY(stk_read_frame(frames, "T", args->T, &numbers));
    STK_TRY(stk_repeat_numbers(&numbers, map->rows, 0));
    for (int i = 0; i < map->rows; i++)
        map->affine.offset[i] += numbers.at[i];
    return STK_OK;
}

static stk_status describe(stk_workspace *ws, bool has_arguments, stk_frames *frames)
{
    const coord_transform_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output_like(ws, 0, in);
    projection map;

    out->type = args->dtype;
    if (in->ndim == STK_UNKNOWN)
        return STK_OK;
    const int64_t columns = in->ndim > stk_is_sequence(in) ? in->shape[in->ndim - 1] : 0;
    if (columns == 0 || columns > STK_MAX_COORDINATES)
        return stk_fail(STK_ERROR_DATA, "the last axis must hold 1 to %d coordinates; got %s",
                        STK_MAX_COORDINATES, stk_describe(in).text);
    out->shape[in->ndim - 1] = STK_UNKNOWN;
    if (columns == STK_UNKNOWN || !has_arguments)
        return STK_OK;
    STK_TRY(read_map(ws, frames, &map));
    out->shape[in->ndim - 1] = map.rows;
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const coord_transform_args *args = stk_args(ws);
    bool constant;

    if (stk_given(ws, &args->MT) && (stk_given(ws, &args->M) || stk_given(ws, &args->T)))
        return stk_fail(STK_ERROR_ARGUMENT, "'MT' cannot go with 'M' or 'T'");
    STK_TRY(stk_check_frame_constants(ws, params, &constant));
    return describe(ws, constant, &(stk_frames){0});
}

static stk_status setup(stk_workspace *ws)
{
    stk_frames frames = {0};

    STK_TRY(describe(ws, true, &frames));
    return stk_check_frames(&frames, stk_input(ws, 0));
}

static void map_points(const projection *map, const stk_tensor *out, const stk_tensor *in,
                       int64_t first, int64_t count)
{
    const size_t in_size = stk_type_size(in->type) * (size_t)map->columns;
    const size_t out_size = stk_type_size(out->type) * (size_t)map->rows;
    double from[BLOCK * STK_MAX_COORDINATES], to[BLOCK * STK_MAX_COORDINATES];

    stk_convert(from, STK_FLOAT64, (const char *)in->data + (size_t)first * in_size, in->type,
                count * map->columns);
    for (int64_t point = 0; point < count; point++) {
        for (int i = 0; i < map->rows; i++) {
            double sum = map->affine.offset[i];
            for (int j = 0; j < map->columns; j++)
                sum += map->affine.matrix[i][j] * from[point * map->columns + j];
            to[point * map->rows + i] = sum;
        }
    }
    stk_convert((char *)out->data + (size_t)first * out_size, out->type, to, STK_FLOAT64,
                count * map->rows);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    const int64_t points = stk_tensor_volume(in) / in->shape[in->ndim - 1];
    stk_frames frames = {0};
    projection map;

    for (int64_t first = 0; first < points; frames.index++) {
        STK_TRY(read_map(ws, &frames, &map));
        const int64_t end = first + points / STK_MAX(frames.count, 1);
        for (; first < end; first = STK_MIN(first + BLOCK, end))
            map_points(&map, out, in, first, STK_MIN(end - first, BLOCK));
    }
    return STK_OK;
}

const stk_op stk_op_coord_transform = {
    .size = sizeof(stk_op),
    .name = "coord_transform",
    .doc = "Computes M * p + T for each point p. The last axis of the input holds a point's "
           "coordinates, of which there are at most 6. Arguments may be per frame.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(coord_transform_args),
    .infer = infer,
    .setup = setup,
    .run = run,
};
