/* Eight lanes are two vectors here. */
#include "kernels/common/vectors_neon.h"

typedef struct {
    int32x4_t shuffle[2];
    float32x4_t mean[2], factor[2];
} recipe;

enum { HAS_STREAMING_STORES = 0 };

#include "kernels/normalize/loops.h"

/* Floats are loaded in order, and their shuffle only reverses them for a mirror. */
STK_SPECIALIZED int shuffle_lane(form f, bool mirrored, int vector, int lane)
{
    if (f == FLOATS_TO_PLANE || f == RGB_FLOATS_TO_PLANES)
        return 0x03020100 + 0x04040404 * (mirrored ? 3 - lane % 4 : lane % 4);
    return source_of(f, mirrored, vector, lane);
}

/* clang-format off */
#define HALVES(Vector, X) {(Vector){X(0), X(1), X(2), X(3)}, (Vector){X(4), X(5), X(6), X(7)}}
/* clang-format on */
#define SHUFFLE(lane)                                                                              \
    (mirrored ? shuffle_lane(f, true, vector, lane) : shuffle_lane(f, false, vector, lane))
#define MEAN(lane) job->mean[channel_of(f, vector, lane)]
#define FACTOR(lane) job->factor[channel_of(f, vector, lane)]

STK_SPECIALIZED recipe make_recipe(const stk_normalization *job, form f, int vector)
{
    const bool mirrored = job->in.pixel_stride < 0;

    return (recipe){HALVES(int32x4_t, SHUFFLE), HALVES(float32x4_t, MEAN),
                    HALVES(float32x4_t, FACTOR)};
}

STK_SPECIALIZED float32x4_t load(form f, int vector, int half, const char *from, int early,
                                 int32x4_t shuffle)
{
    const bool is_late = is_interleaved(f) ? 2 * vector + half >= vectors_per_step(f) : half;
    const int skip = is_late ? 8 - early : early;
    const float *floats = (const float *)from;

    if (f == BYTES_TO_PLANE)
        return pick_floats(vcombine_u8(vld1_u8((const uint8_t *)from), vdup_n_u8(0)), shuffle);
    if (f != FLOATS_TO_PLANE && f != RGB_FLOATS_TO_PLANES)
        return pick_floats(vld1q_u8((const uint8_t *)from + skip), shuffle);

    const float32x4_t in_order = f == FLOATS_TO_PLANE
                                     ? vld1q_f32(floats + skip / 2)
                                     : vld3q_f32(floats + skip / 2 * 3).val[vector];
    return vreinterpretq_f32_u8(
        vqtbl1q_u8(vreinterpretq_u8_f32(in_order), vreinterpretq_u8_s32(shuffle)));
}

STK_SPECIALIZED void store(char *to, float32x4_t low, float32x4_t high, stk_type type)
{
    if (type == STK_FLOAT32) {
        vst1q_f32((float *)to, low);
        vst1q_f32((float *)to + 4, high);
    } else if (type == STK_FLOAT16) {
        vst1q_u16((uint16_t *)to,
                  vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(low), high)));
    } else if (type == STK_UINT8) {
        vst1_u8((uint8_t *)to, vqmovun_s16(round_to_words(low, high)));
    } else {
        vst1_s8((int8_t *)to, vqmovn_s16(round_to_words(low, high)));
    }
}

STK_SPECIALIZED void step(form f, stk_type type, bool stream, const recipe *recipes,
                          const char *from, int early, char *to, int64_t vector_stride)
{
    float32x4_t values[MOST_VECTORS][2];

    (void)stream;
    /* All loads come first: a store might alias them, which would keep them from being shared. */
#pragma GCC unroll 8
    for (int i = 0; i < 2 * vectors_per_step(f); i++) {
        const int v = i / 2, half = i % 2;
        const float32x4_t x = load(f, v, half, from, early, recipes[v].shuffle[half]);

        values[v][half] = vmulq_f32(vsubq_f32(x, recipes[v].mean[half]), recipes[v].factor[half]);
    }
    for (int v = 0; v < vectors_per_step(f); v++)
        store(to + v * vector_stride, values[v][0], values[v][1], type);
}

STK_SPECIALIZED void finish_streaming(void)
{
}

bool stk_normalize_neon(const stk_normalization *job)
{
    return normalize_common_form(job);
}
