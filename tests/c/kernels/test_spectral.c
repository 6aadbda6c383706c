#include "testing.h"

#include "kernels/spectral/frames.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SIZE = 150, MOST_LINES = 20, MOST_ROWS = 19 };

/* Floats from -1 to 1, with a run of silence in some. */
static guarded make_floats(stk_random *random, int64_t count)
{
    const guarded memory =
        guarded_alloc((size_t)count * sizeof(float), random_between(random, 0, 1));
    const int64_t silent = STK_MAX(random_between(random, -3 * count, count), 0);
    float *values = memory.data;

    for (int64_t i = 0; i < count; i++)
        values[i] = i < silent ? 0 : (float)(2 * stk_random_uniform(random) - 1);
    return memory;
}

static guarded plan_fft(stk_fft *fft, int32_t size)
{
    stk_scratch_layout layout = {0};

    stk_plan_fft(fft, size, &layout);
    const guarded tables = guarded_alloc((size_t)layout.used, false);
    stk_plan_fft(fft, size, &(stk_scratch_layout){tables.data, 0});
    return tables;
}

static guarded make_scratch(stk_simd level, const stk_line_transform *transform)
{
    return guarded_alloc((size_t)stk_spectral_kernels_for(level)->scratch_bytes(transform), false);
}

static void transform_with(stk_simd level, const stk_line_transform *transform, stk_lines to,
                           stk_lines from, int64_t count)
{
    const guarded scratch = make_scratch(level, transform);

    stk_spectral_kernels_for(level)->transform_lines(transform, to, from, count, scratch.data);
    guarded_free(scratch);
}

/* Holds magnitudes to those of the DFT by its definition, in double precision. */
static void check_against_dft(const float *bins, const float *line, int64_t length, int32_t size)
{
    double *cosines = malloc(2 * (size_t)size * sizeof *cosines), *sines = cosines + size;

    assert_non_null(cosines);
    for (int32_t i = 0; i < size; i++)
        sincos(2 * M_PI * i / size, &sines[i], &cosines[i]);
    for (int64_t k = 0; k < stk_bin_count(size); k++) {
        double re = 0, im = 0;
        for (int64_t i = 0; i < length; i++) {
            re += line[i] * cosines[i * k % size];
            im += line[i] * sines[i * k % size];
        }
        if (!(fabs(bins[k] - hypot(re, im)) <= 2e-6 * sqrt((double)length)))
            fail_msg("bin %d of size %d is %g, not %g", (int)k, size, bins[k], hypot(re, im));
    }
    free(cosines);
}

static void check_size(int32_t size)
{
    stk_random random = test_random((uint64_t)size);
    const int64_t length = size % 3 ? size : random_between(&random, 1, size);
    stk_fft fft;
    const guarded tables = plan_fft(&fft, size), line = make_floats(&random, length);
    const guarded bins = make_floats(&random, stk_bin_count(size));
    const stk_line_transform transform = {.length = length, .fft = &fft, .takes_root = true};

    transform_with(STK_SIMD_NONE, &transform, (stk_lines){bins.data, 0, 1},
                   (stk_lines){line.data, 0, 1}, 1);
    check_against_dft(bins.data, line.data, length, size);
    guarded_free(tables);
    guarded_free(line);
    guarded_free(bins);
}

TEST(the_fft_agrees_with_a_plain_dft)
{
    static const int32_t larger[] = {400, 441, 512, 1102, 1125, 2048};

    for (int32_t size = 1; size <= MOST_SIZE; size++)
        check_size(size);
    for (size_t i = 0; i < STK_COUNT(larger); i++)
        check_size(larger[i]);
}

/* A transform with some of the steps, and all that it points to. */
typedef struct {
    stk_line_transform transform;
    stk_fft fft;
    stk_band bands[MOST_ROWS];
    stk_band_matrix matrix;
    stk_decibels decibels;
    guarded tables, window, weights;
} steps;

static stk_decibels draw_decibels(stk_random *random)
{
    return (stk_decibels){(float)(0.01 + stk_random_uniform(random)), 4.34f, 1e-3f, -30};
}

static void draw_matrix(stk_random *random, steps *s, int64_t columns)
{
    stk_band_matrix *m = &s->matrix;

    *m = (stk_band_matrix){.rows = random_between(random, 1, MOST_ROWS), .bands = s->bands};
    for (int64_t row = 0; row < m->rows; m->weight_count += m->bands[row++].count) {
        const int64_t first = random_between(random, 0, columns);
        const int64_t count = random_between(random, 0, columns - first);
        m->bands[row] = (stk_band){(int32_t)first, (int32_t)count, m->weight_count};
    }
    s->weights = make_floats(random, m->weight_count);
    m->weights = s->weights.data;
}

static void draw_steps(stk_random *random, steps *s)
{
    const int32_t size = (int32_t)random_between(random, 1, MOST_SIZE);
    stk_line_transform *t = &s->transform;

    *t = (stk_line_transform){.length = size};
    t->length -= random_between(random, 0, 1) * random_between(random, 0, size - 1);
    s->tables = plan_fft(&s->fft, size);
    s->window = make_floats(random, t->length);
    s->decibels = draw_decibels(random);
    t->window = random_between(random, 0, 1) ? s->window.data : NULL;
    t->fft = random_between(random, 0, 3) ? &s->fft : NULL;
    t->takes_root = random_between(random, 0, 1);
    draw_matrix(random, s, stk_transformed_length(t));
    t->matrix = random_between(random, 0, 1) ? &s->matrix : NULL;
    t->decibels = random_between(random, 0, 2) ? NULL : &s->decibels;
}

static void free_steps(const steps *s)
{
    guarded_free(s->tables);
    guarded_free(s->window);
    guarded_free(s->weights);
}

typedef struct {
    stk_lines lines;
    guarded memory;
    size_t bytes;
} array;

/* Rows or columns, perhaps with gaps between them or their elements. */
static array draw_array(stk_random *random, int64_t count, int64_t length)
{
    const bool are_rows = random_between(random, 0, 1);
    const int64_t near = random_between(random, 0, 4) ? 1 : 2;
    const int64_t far = near * (are_rows ? length : count) + random_between(random, 0, 2);
    stk_lines lines = {NULL, are_rows ? far : near, are_rows ? near : far};
    const int64_t floats =
        count ? (count - 1) * lines.line_step + (length - 1) * lines.element_step + 1 : 0;
    const guarded memory = make_floats(random, floats);

    lines.data = memory.data;
    return (array){lines, memory, (size_t)floats * sizeof(float)};
}

/* Each of these draws a case and runs it. It gives the result, with what lies in its gaps. */
typedef array random_case(stk_simd level, stk_random *random);

static array run_on_lines(stk_simd level, stk_random *random)
{
    const int64_t count = random_between(random, 0, MOST_LINES);
    steps s;

    draw_steps(random, &s);
    const array in = draw_array(random, count, s.transform.length);
    const array out = draw_array(random, count, stk_transformed_length(&s.transform));
    transform_with(level, &s.transform, out.lines, in.lines, count);
    guarded_free(in.memory);
    free_steps(&s);
    return out;
}

static array run_on_frames(stk_simd level, stk_random *random)
{
    stk_framing framing = {.length = random_between(random, 1, 3 * MOST_SIZE)};
    steps s;

    draw_steps(random, &s);
    framing.first_start = -random_between(random, 0, s.transform.length);
    framing.step = random_between(random, 1, 40);
    framing.count = random_between(random, 0, 2 * MOST_LINES);
    framing.reflects = random_between(random, 0, 1);
    const guarded signal = make_floats(random, framing.length);
    const guarded edge = make_floats(random, 2 * s.transform.length);
    const guarded scratch = make_scratch(level, &s.transform);
    const array out = draw_array(random, framing.count, stk_transformed_length(&s.transform));

    stk_transform_signal(level, &s.transform, out.lines, signal.data, &framing, edge.data,
                         scratch.data);
    guarded_free(signal);
    guarded_free(edge);
    guarded_free(scratch);
    free_steps(&s);
    return out;
}

/* Any bits, so NaN and subnormals too. */
static array run_decibels(stk_simd level, stk_random *random)
{
    const stk_spectral_kernels *kernels = stk_spectral_kernels_for(level);
    const int64_t count = random_between(random, 0, 300);
    const guarded in = make_floats(random, count);
    const array out = {.memory = make_floats(random, count), .bytes = count * sizeof(float)};
    float *from = random_between(random, 0, 1) ? in.data : out.memory.data;
    stk_decibels db = draw_decibels(random);

    fill_randomly(random, from, (size_t)random_between(random, 0, 1) * out.bytes);
    if (random_between(random, 0, 1))
        db.reference = stk_reference_from(kernels->greatest(from, count));
    kernels->to_decibels(out.memory.data, from, count, db);
    guarded_free(in);
    return out;
}

/* It is not skipped without vector kernels, since the portable ones then meet the guard pages. */
static void compare_levels(random_case *run)
{
    for (uint64_t trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial), same = random;
        const array expected = run(STK_SIMD_NONE, &random), got = run(stk_simd_level(), &same);

        if (memcmp(got.memory.data, expected.memory.data, got.bytes) != 0)
            fail_msg("trial %d differs", (int)trial);
        guarded_free(expected.memory);
        guarded_free(got.memory);
    }
}

TEST(the_vector_kernel_gives_the_same_lines)
{
    compare_levels(run_on_lines);
}

TEST(the_vector_kernel_gives_the_same_frames)
{
    compare_levels(run_on_frames);
}

TEST(the_vector_kernels_give_the_same_decibels)
{
    compare_levels(run_decibels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fft_agrees_with_a_plain_dft),
        cmocka_unit_test(the_vector_kernel_gives_the_same_lines),
        cmocka_unit_test(the_vector_kernel_gives_the_same_frames),
        cmocka_unit_test(the_vector_kernels_give_the_same_decibels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
