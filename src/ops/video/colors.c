/* By ITU-T H.273, section 8.3. */
#include "ops/video/colors.h"

#include <string.h>

enum {
    IDENTITY = 0,
    BT709 = 1,
    FCC = 4,
    SMPTE240 = 7,
    YCGCO = 8,
    BT2020 = 9,
    BT2020_CONSTANT = 10
};

/* Rows that multiply three values and a 1. */
typedef struct {
    double at[3][4];
} affine;

static affine compose(affine second, affine first)
{
    affine both = {0};

    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < 4; i++)
            for (int k = 0; k < 3; k++)
                both.at[c][i] += second.at[c][k] * first.at[k][i];
        both.at[c][3] += second.at[c][3];
    }
    return both;
}

static affine scaling(double factor)
{
    return (affine){{{factor, 0, 0, 0}, {0, factor, 0, 0}, {0, 0, factor, 0}}};
}

/* To luma between 0 and 1, and chroma around 0. */
static affine normalizing(const stk_video_frame *frame)
{
    const double unit = 1 << (frame->depth - 8), peak = (1 << frame->depth) - 1;
    const double luma = 1 / (frame->is_full_range ? peak : 219 * unit);
    const double chroma = !frame->planes[1] ? 0 : 1 / (frame->is_full_range ? peak : 224 * unit);
    const double black = frame->is_full_range ? 0 : 16 * unit, grey = 128 * unit;

    return (affine){{{luma, 0, 0, -black * luma},
                     {0, chroma, 0, -grey * chroma},
                     {0, 0, chroma, -grey * chroma}}};
}

static affine from_luma_weights(double red, double blue)
{
    const double green = 1 - red - blue, cr = 2 * (1 - red), cb = 2 * (1 - blue);

    return (affine){{{1, 0, cr, 0}, {1, -cb * blue / green, -cr * red / green, 0}, {1, cb, 0, 0}}};
}

static affine normal_to_rgb(int matrix)
{
    switch (matrix) {
    case BT709:
        return from_luma_weights(0.2126, 0.0722);
    case FCC:
        return from_luma_weights(0.30, 0.11);
    case SMPTE240:
        return from_luma_weights(0.212, 0.087);
    case YCGCO:
        return (affine){{{1, -1, 1, 0}, {1, 1, 0, 0}, {1, -1, -1, 0}}};
    case BT2020:
    case BT2020_CONSTANT:
        return from_luma_weights(0.2627, 0.0593);
    default:
        return from_luma_weights(0.299, 0.114);
    }
}

static affine rgb_to(stk_color color)
{
    switch (color) {
    case STK_BGR:
        return (affine){{{0, 0, 1, 0}, {0, 1, 0, 0}, {1, 0, 0, 0}}};
    case STK_GRAY:
        return (affine){{{0.299, 0.587, 0.114, 0}}};
    case STK_YCBCR: /* BT.601, in the studio range */
        return compose(scaling(1.0 / 255), (affine){{{65.481, 128.553, 24.966, 16},
                                                     {-37.797, -74.203, 112, 128},
                                                     {112, -93.786, -18.214, 128}}});
    default:
        return scaling(1);
    }
}

/* In an integer type the bits are only shifted, so that they can be had back. */
static affine stored_values(const stk_video_frame *frame, stk_type type, double white)
{
    const double levels = 1 << frame->depth;
    const double factor = type == STK_FLOAT32 ? white / (levels - 1) : (white + 1) / levels;
    const double grey = levels / 2 * factor;

    return frame->planes[1] ? scaling(factor)
                            : (affine){{{factor, 0, 0, 0}, {0, 0, 0, grey}, {0, 0, 0, grey}}};
}

static affine find_map(const stk_video_frame *frame, stk_color color, stk_type type, double white)
{
    const affine from_gbr = {{{0, 0, 1, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}}};

    if (frame->matrix == IDENTITY && frame->planes[1])
        return compose(compose(scaling(white), rgb_to(color)),
                       compose(from_gbr, scaling(1.0 / ((1 << frame->depth) - 1))));
    if (color == STK_YCBCR)
        return stored_values(frame, type, white);
    const affine colors =
        color == STK_GRAY ? scaling(1) : compose(rgb_to(color), normal_to_rgb(frame->matrix));
    return compose(compose(scaling(white), colors), normalizing(frame));
}

static stk_yuv_matrix to_matrix(affine map, bool is_of_bytes)
{
    stk_yuv_matrix matrix = {0};

    for (int i = 0; i < 12; i++)
        matrix.real[i / 4][i % 4] = (float)map.at[i / 4][i % 4];
    if (is_of_bytes)
        stk_round_yuv_matrix(&matrix);
    return matrix;
}

stk_yuv_matrix stk_frame_matrix(const stk_video_frame *frame, stk_color color, stk_type type,
                                float white)
{
    return to_matrix(find_map(frame, color, type, white), white <= UINT8_MAX);
}

stk_yuv_matrix stk_fill_matrix(const float fill[3], float white)
{
    const affine color = {{{0, 0, 0, fill[0]}, {0, 0, 0, fill[1]}, {0, 0, 0, fill[2]}}};

    return to_matrix(compose(scaling(white / 255.0), color), white <= UINT8_MAX);
}
