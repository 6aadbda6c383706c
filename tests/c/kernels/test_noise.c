#include "testing.h"

#include "base/random.h"
#include "kernels/noise/noise.h"

#include <math.h>

enum { BYTES = STK_NOISE_CHUNK * sizeof(float), PAIRS = STK_NOISE_CHUNK / 2 };

TEST(chunks_are_the_words_of_the_stream)
{
    for (uint64_t trial = 0; trial < 100; trial++) {
        stk_random random = test_random(trial);
        uint64_t numbers[3];
        fill_randomly(&random, numbers, sizeof numbers);
        stk_random stream = stk_random_stream(numbers[0], numbers[1]);
        const uint64_t chunk = numbers[2] >> 8;
        const guarded words = guarded_alloc(BYTES, trial & 1);

        stk_noise_kernels_for(trial & 2 ? stk_simd_level() : STK_SIMD_NONE)
            ->bits(words.data, &stream, chunk);
        stream.block = chunk * STK_NOISE_CHUNK / 4;
        for (int i = 0; i < STK_NOISE_CHUNK; i++)
            assert_int_equal(((uint32_t *)words.data)[i], stk_random_bits(&stream));
        guarded_free(words);
    }
}

TEST(normals_follow_box_and_mullers_formula)
{
    for (uint64_t trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        uint32_t words[STK_NOISE_CHUNK];
        float normals[STK_NOISE_CHUNK];

        fill_randomly(&random, words, sizeof words);
        words[0] = 0;
        words[1] = UINT32_MAX;
        stk_noise_kernels_for(STK_SIMD_NONE)->normals(normals, words);
        for (int i = 0; i < PAIRS; i++) {
            const double length = sqrt(-2 * log(((words[i] >> 1) + 0.5) * 0x1p-31));
            const double radius = words[i] & 1 ? length : -length;
            const double angle = (int32_t)words[PAIRS + i] * 0x1p-32 * M_PI;
            const double tolerance = length < 0.02 ? 3e-4 : 1e-5; /* floats are sparse near 1 */

            assert_true(fabs(normals[i] - radius * sin(angle)) < tolerance);
            assert_true(fabs(normals[PAIRS + i] - radius * cos(angle)) < tolerance);
        }
    }
}

/* Each quantile must fall within its count's step of the true distribution function. */
TEST(poissons_are_quantiles)
{
    for (uint64_t trial = 0; trial < 400; trial++) {
        stk_random random = test_random(trial);
        const double mean = (double)trial / 16;
        float means[STK_NOISE_CHUNK], normals[STK_NOISE_CHUNK], counts[STK_NOISE_CHUNK];
        uint32_t words[STK_NOISE_CHUNK];

        for (int i = 0; i < STK_NOISE_CHUNK; i++) {
            means[i] = (float)mean;
            normals[i] = (float)(10 * stk_random_uniform(&random) - 5);
            words[i] = (uint32_t)(0x1p31 * erfc(-normals[i] * M_SQRT1_2));
        }
        stk_noise_kernels_for(STK_SIMD_NONE)->poissons(counts, means, normals, words);
        for (int i = 0; i < STK_NOISE_CHUNK; i++) {
            double below = 0, chance = exp(-mean);
            for (int k = 1; k <= (int)counts[i]; k++) {
                below += chance;
                chance *= mean / k;
            }
            assert_true(fabs(words[i] * 0x1p-32 - below - chance / 2) < chance / 2 + 1e-4);
        }
    }
}

TEST(the_vector_kernels_equal_the_portable_ones)
{
    const stk_noise_kernels *portable = stk_noise_kernels_for(STK_SIMD_NONE);
    const stk_noise_kernels *vector = stk_noise_kernels_for(stk_simd_level());

    if (vector == portable)
        skip();
    for (uint64_t trial = 0; trial < 200; trial++) {
        stk_random random = test_random(trial);
        const guarded words = guarded_alloc(BYTES, trial & 1),
                      out = guarded_alloc(BYTES, trial & 2);
        float means[STK_NOISE_CHUNK], normals[STK_NOISE_CHUNK], counts[STK_NOISE_CHUNK];

        fill_randomly(&random, words.data, BYTES);
        for (int i = 0; i < STK_NOISE_CHUNK; i++)
            means[i] = ldexpf((float)stk_random_uniform(&random), i & 1 ? 4 : 52 - i / 2);
        portable->normals(normals, words.data);
        vector->normals(out.data, words.data);
        assert_memory_equal(out.data, normals, BYTES);
        portable->poissons(counts, means, normals, words.data);
        vector->poissons(out.data, means, normals, words.data);
        assert_memory_equal(out.data, counts, BYTES);
        guarded_free(words);
        guarded_free(out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_are_the_words_of_the_stream),
        cmocka_unit_test(normals_follow_box_and_mullers_formula),
        cmocka_unit_test(poissons_are_quantiles),
        cmocka_unit_test(the_vector_kernels_equal_the_portable_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
