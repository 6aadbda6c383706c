#include "base/random_math.h"
#include "kernels/common/wide_elements_cuda.h"
#include "kernels/noise/arithmetic.h"
#include "kernels/noise/noise_cuda.h"

/* Normal numbers come in pairs, half a stretch apart. So a thread has four elements, which is one
 * block of random words, in each half. */
enum { HALF = STK_NOISE_CHUNK / 2, OWN = 8 };

STK_DEVICE int64_t stretch_of(int64_t block, int thread)
{
    return block * (STK_NOISE_THREADS / STK_WARP) + thread / STK_WARP;
}

STK_DEVICE int64_t own_element(int64_t stretch, int thread, int i)
{
    const int64_t first = stretch * STK_NOISE_CHUNK + thread % STK_WARP * 4;
    return first + (i / 4 * HALF + i % 4);
}

STK_DEVICE void own_words(uint32_t words[OWN], const stk_noisy_data *data, int64_t stretch,
                          int thread)
{
    stk_philox(data->key, own_element(stretch, thread, 0) / 4, data->ticket, words);
    stk_philox(data->key, own_element(stretch, thread, 4) / 4, data->ticket, words + 4);
}

STK_DEVICE void own_normals(float normals[OWN], const stk_noisy_data *data, int64_t stretch,
                            int thread)
{
    uint32_t words[OWN];

    own_words(words, data, stretch, thread);
    STK_UNROLL
    for (int i = 0; i < 4; i++)
        make_normal_pair(&normals[i], &normals[4 + i], words[i], words[4 + i]);
}

/* `sum_type` is a constant, and so is `type` for bytes. */
STK_DEVICE void add_normals(const stk_normal_noise_job *job, stk_type type, stk_type sum_type,
                            int64_t stretch, int thread)
{
    const uint8_t *from = STK_READ(uint8_t, job->data.from);
    uint8_t *to = STK_WRITE(uint8_t, job->data.to);
    float normals[OWN];

    own_normals(normals, &job->data, stretch, thread);
    STK_UNROLL
    for (int i = 0; i < OWN; i++) {
        const int64_t at = own_element(stretch, thread, i);
        const float noise = job->mean + job->stddev * normals[i];

        if (at >= job->data.count)
            return;
        if (sum_type == STK_FLOAT64)
            stk_store_double(to, type, at, stk_load_double(from, type, at) + noise);
        else
            stk_store_float(to, type, at, stk_load_float(from, type, at) + noise);
    }
}

STK_KERNEL(normal_noise, stk_normal_noise_job, STK_NOISE_THREADS)
{
    const int64_t stretch = stretch_of(block, thread);

    if (job->data.type == STK_UINT8)
        add_normals(job, STK_UINT8, STK_FLOAT32, stretch, thread);
    else
        add_normals(job, job->data.type, STK_FLOAT32, stretch, thread);
}

STK_KERNEL(wide_normal_noise, stk_normal_noise_job, STK_NOISE_THREADS)
{
    add_normals(job, job->data.type, STK_FLOAT64, stretch_of(block, thread), thread);
}

STK_DEVICE float count_for_small_mean(float mean, uint32_t word)
{
    float term = 1, sums[TERMS];
    int count = 0;

    sums[0] = 1;
    STK_UNROLL
    for (int k = 1; k < TERMS; k++) {
        term = next_term(term, mean, k);
        sums[k] = sums[k - 1] + term;
    }
    const float target = sum_to_reach(word, sums[TERMS - 1]);
    STK_UNROLL
    for (int k = 0; k < TERMS - 1; k++)
        count += sums[k] < target;
    return (float)count;
}

STK_DEVICE float count_photons(float value, float factor, float normal, uint32_t word)
{
    const float mean = stk_poisson_mean(value, factor);

    if (mean < SMALL_MEAN)
        return count_for_small_mean(mean, word) * factor;
    return mean < STK_GREATEST_POISSON_MEAN ? count_for_large_mean(mean, normal) * factor : value;
}

STK_KERNEL(shot_noise, stk_shot_noise_job, STK_NOISE_THREADS)
{
    const stk_noisy_data *data = &job->data;
    const int64_t stretch = stretch_of(block, thread);
    const char *from = STK_READ(char, data->from);
    char *to = STK_WRITE(char, data->to);
    uint32_t words[OWN];
    float normals[OWN];

    own_normals(normals, data, 2 * stretch, thread);
    own_words(words, data, 2 * stretch + 1, thread);
    STK_UNROLL
    for (int i = 0; i < OWN; i++) {
        const int64_t at = own_element(stretch, thread, i);

        if (at >= data->count)
            return;
        const float value = stk_load_float(from, data->type, at);
        stk_store_float(to, data->type, at,
                        count_photons(value, job->factor, normals[i], words[i]));
    }
}

/* An element that is replaced gets the first bytes of its grain. */
STK_DEVICE void put(char *to, const char *from, int size, int64_t at, bool replace, uint64_t grain)
{
    if (size == 1)
        ((uint8_t *)to)[at] = replace ? (uint8_t)grain : ((const uint8_t *)from)[at];
    else if (size == 2)
        ((uint16_t *)to)[at] = replace ? (uint16_t)grain : ((const uint16_t *)from)[at];
    else if (size == 4)
        ((uint32_t *)to)[at] = replace ? (uint32_t)grain : ((const uint32_t *)from)[at];
    else
        ((uint64_t *)to)[at] = replace ? grain : ((const uint64_t *)from)[at];
}

STK_KERNEL(salt_and_pepper, stk_salt_and_pepper_job, STK_NOISE_THREADS)
{
    const stk_impulse_noise *s = &job->noise;
    const int64_t four = block * STK_NOISE_THREADS + thread;
    const char *from = STK_READ(char, job->data.from);
    char *to = STK_WRITE(char, job->data.to);
    uint32_t words[4];

    stk_philox(job->data.key, four, job->data.ticket, words);
    for (int64_t place = 4 * four; place < STK_MIN(4 * four + 4, s->places); place++) {
        const int i = (int)(place & 3); /* As an index, it would take `words` out of registers. */
        const uint32_t word = i == 0 ? words[0] : i == 1 ? words[1] : i == 2 ? words[2] : words[3];
        const uint64_t grain = word < s->salt_below ? s->salt : s->pepper;
        const int64_t first = stk_first_of_place(s, place), end = first + s->channels * s->inner;

        for (int64_t at = first; at < end; at += s->inner)
            put(to, from, job->element_size, at, word < s->pepper_below, grain);
    }
}
