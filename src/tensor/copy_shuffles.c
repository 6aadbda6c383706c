/* Rearranges rows of pixels by byte shuffles. A step takes one vector for each channel, and a row's
 * last step overlaps the one before it. The shuffles are worked out by the compiler.
 *
 * This layer lies below the kernels, so it asks for its instructions function by function. */
#include "tensor/copy.h"

#include <string.h>

#if defined(STK_BUILDS_AVX2)
#include <immintrin.h>
#define TARGET __attribute__((target("avx2")))
#define SHUFFLE(vector, places) ((bytes)_mm_shuffle_epi8((__m128i)(vector), (__m128i)(places)))
#elif defined(STK_BUILDS_NEON)
#include <arm_neon.h>
#define TARGET
#define SHUFFLE(vector, places) ((bytes)vqtbl1q_u8((uint8x16_t)(vector), (uint8x16_t)(places)))
#endif

#if defined(SHUFFLE)
#define INLINE STK_SPECIALIZED TARGET

enum { VECTOR = 16, MAX_CHANNELS = 3, ZERO = -1 };

typedef int8_t bytes __attribute__((vector_size(VECTOR)));

typedef struct {
    int size, channels;
    bool from_planes, to_planes, mirrored;
} recipe;

/* Which byte of a step's input becomes byte `at` of its output. */
INLINE int source_of(recipe r, int at)
{
    const int pixels = VECTOR / r.size, element = at / r.size;
    const int channel = r.to_planes ? element / pixels : element % r.channels;
    const int place = r.to_planes ? element % pixels : element / r.channels;
    const int pixel = r.mirrored ? pixels - 1 - place : place;

    return (r.from_planes ? channel * pixels + pixel : pixel * r.channels + channel) * r.size +
           at % r.size;
}

INLINE int8_t pick(recipe r, int to_vector, int from_vector, int lane)
{
    const int source = source_of(r, to_vector * VECTOR + lane);

    return (int8_t)(source / VECTOR == from_vector ? source % VECTOR : ZERO);
}

#define FOUR_LANES(n)                                                                              \
    pick(r, to, from, n), pick(r, to, from, (n) + 1), pick(r, to, from, (n) + 2),                  \
        pick(r, to, from, (n) + 3)

/* What input vector `from` gives to output vector `to`. */
INLINE bytes share(recipe r, const bytes *in, int to, int from)
{
    const bytes places = {FOUR_LANES(0), FOUR_LANES(4), FOUR_LANES(8), FOUR_LANES(12)};

    return SHUFFLE(in[from], places);
}

INLINE void store(recipe r, char *at, const bytes *in, int to)
{
    bytes out = share(r, in, to, 0);

    if (r.channels > 1)
        out |= share(r, in, to, 1) | share(r, in, to, 2);
    memcpy(at, &out, VECTOR);
}

INLINE void copy_step(recipe r, char *to, const char *from, int64_t x, int64_t plane_stride)
{
    const int64_t first = r.mirrored ? -(x + VECTOR / r.size - 1) : x;
    const int64_t from_step = r.from_planes ? plane_stride : VECTOR;
    const int64_t to_step = r.to_planes ? plane_stride : VECTOR;
    bytes in[MAX_CHANNELS];

    from += first * r.size * (r.from_planes ? 1 : r.channels);
    to += x * r.size * (r.to_planes ? 1 : r.channels);
    for (int i = 0; i < r.channels; i++)
        memcpy(&in[i], from + i * from_step, VECTOR);
    store(r, to, in, 0);
    if (r.channels > 1) {
        store(r, to + to_step, in, 1);
        store(r, to + 2 * to_step, in, 2);
    }
}

INLINE void copy_row(recipe r, char *to, const char *from, int64_t pixels, int64_t plane_stride)
{
    const int64_t last = pixels - VECTOR / r.size;

    for (int64_t x = 0; x < pixels; x += VECTOR / r.size)
        copy_step(r, to, from, x < last ? x : last, plane_stride);
}

#define DEFINE_COPIER(name, size_, ...)                                                            \
    static TARGET void name##_##size_(char *to, const char *from, int64_t pixels, int64_t stride)  \
    {                                                                                              \
        copy_row((recipe){.size = (size_), __VA_ARGS__}, to, from, pixels, stride);                \
    }

#define DEFINE_COPIERS(name, ...)                                                                  \
    DEFINE_COPIER(name, 1, __VA_ARGS__)                                                            \
    DEFINE_COPIER(name, 2, __VA_ARGS__)                                                            \
    DEFINE_COPIER(name, 4, __VA_ARGS__)

DEFINE_COPIERS(reverse, .channels = 1, .mirrored = true)
DEFINE_COPIERS(mirror, .channels = 3, .mirrored = true)
DEFINE_COPIERS(split, .channels = 3, .to_planes = true)
DEFINE_COPIERS(split_mirrored, .channels = 3, .to_planes = true, .mirrored = true)
DEFINE_COPIERS(interleave, .channels = 3, .from_planes = true)

stk_row_copier *stk_vector_row_copier(stk_row_form form, int64_t size, int64_t pixels)
{
    static stk_row_copier *const copiers[][3] = {
        [STK_ROW_REVERSE] = {reverse_1, reverse_2, reverse_4},
        [STK_ROW_MIRROR] = {mirror_1, mirror_2, mirror_4},
        [STK_ROW_SPLIT] = {split_1, split_2, split_4},
        [STK_ROW_SPLIT_MIRRORED] = {split_mirrored_1, split_mirrored_2, split_mirrored_4},
        [STK_ROW_INTERLEAVE] = {interleave_1, interleave_2, interleave_4},
    };

    if ((size != 1 && size != 2 && size != 4) || pixels * size < VECTOR)
        return NULL;
    return copiers[form][size / 2];
}
#else
stk_row_copier *stk_vector_row_copier(stk_row_form form, int64_t size, int64_t pixels)
{
    (void)form, (void)size, (void)pixels;
    return NULL;
}
#endif
