/* Every operator, with wild arguments and inputs, alone and in short chains, on the CPU and on the
 * simulator. It gives a result or a message, within bounded memory; the result is what `infer`
 * promised; the optimiser changes nothing; and the GPU agrees with the CPU. With FUZZ_SHOW set,
 * each trial is printed. */
#include "../c/support/toy_video.h"
#include "base/error.h"
#include "exec/pipeline.h"
#include "fuzz.h"
#include "kernels/convert/convert.h"
#include "media/backend.h"
#include "operators/files.h"
#include "operators/trial.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <string.h>

#define MAX_SAMPLE_BYTES "262144"

/* Memory is a thousand times the largest sample: to need more is a finding. */
enum { MAX_MEMORY = 1 << 28, MAX_OUTPUTS = 8, MAX_OPERATORS = 1024 };

typedef struct {
    stk_status status;
    int count;
    stk_batch *batches[MAX_OUTPUTS];
} outcome;

static bool shows;
static const stk_op *succeeded[MAX_OPERATORS];

/* Bytes in no known format go to the backend, and the toy's refusal would not blame them. */
static stk_status refuse_audio(const void *bytes, int64_t size, const stk_options *options,
                               void **audio, stk_audio_info *info)
{
    (void)bytes, (void)size, (void)options, (void)audio, (void)info;
    return stk_fail(STK_ERROR_DATA, "the file is not audio");
}

static void set_up(void)
{
    static char index[PATH_MAX];
    static stk_media_backend backend;

    if (*index)
        return;
    snprintf(index, sizeof index, "%s/.index", fuzz_folder());
    setenv("STOKER_JPEG_INDEX", index, true);
    setenv("STOKER_JPEG_INDEX_BYTES", "1000000", true);
    setenv("STOKER_MAX_SAMPLE_BYTES", MAX_SAMPLE_BYTES, true);
    backend = toy_backend;
    backend.open_audio = refuse_audio;
    stk_set_media_backend(&backend);
    shows = getenv("FUZZ_SHOW") != NULL;
}

static void show(const trial *t)
{
    const stk_options options = {.size = sizeof options, .batch_size = t->batch_size};
    char *json = NULL;

    if (t->graph && stk_graph_save(t->graph, &options, &json) == STK_OK)
        fprintf(stderr, "%s\n", json);
    stk_text_free(json);
    for (const stk_feed *feed = t->feeds; feed < t->feeds + t->feed_count; feed++) {
        for (const stk_tensor *in = feed->samples; in < feed->samples + feed->count; in++) {
            fprintf(stderr, "%s: %s", feed->name, stk_describe(in).text);
            for (int64_t i = 0; i < STK_MIN(stk_tensor_volume(in), 12); i++)
                fprintf(stderr, " %.10g", stk_number_at(in, i));
            fprintf(stderr, "\n");
        }
    }
}

/* A refusal has a message, and blames the user's input: not memory, the engine or the device. */
static void check_refusal(stk_status status)
{
    const char *message = stk_last_error();
    const bool is_fair = status != STK_ERROR_MEMORY && status != STK_ERROR_STATE &&
                         status != STK_ERROR_DEVICE && !strstr(message, "max_memory");

    if (shows || !is_fair)
        fprintf(stderr, "%s\n", message);
    REQUIRE(*message && !strstr(message, "stale message"));
    REQUIRE(!strstr(message, ": \n  in node")); /* only what the engine adds */
    REQUIRE(is_fair);
}

static void check_promise(const stk_tensor *known, const stk_tensor *made)
{
    REQUIRE(stk_tensor_check(made) == STK_OK);
    REQUIRE(stk_tensor_expect(made, known) == STK_OK);
    for (int axis = 0; axis < known->ndim; axis++)
        REQUIRE(known->shape[axis] == STK_UNKNOWN || known->shape[axis] == made->shape[axis]);
}

static stk_status run_once(const trial *t, stk_pipeline *pipeline, outcome *out)
{
    const stk_plan *plan = pipeline->plan;
    stk_feed feeds[MAX_FEEDS];
    int feed_count = 0;

    for (int i = 0; i < t->feed_count; i++)
        if (stk_plan_find(plan, t->feeds[i].name))
            feeds[feed_count++] = t->feeds[i];
    stk_fail(STK_OK, "stale message");
    STK_TRY(stk_pipeline_feed(pipeline, feeds, feed_count));
    STK_TRY(stk_pipeline_schedule(pipeline));
    STK_TRY(stk_pipeline_fetch(pipeline, STK_FOREVER, out->batches));
    out->count = plan->output_count;
    for (int i = 0; i < out->count; i++) {
        const stk_tensor *known = &plan->values[plan->outputs[i].value].known.tensor;
        for (int sample = 0; sample < stk_batch_size(out->batches[i]); sample++) {
            const stk_tensor *made = stk_batch_sample(out->batches[i], sample);
            if (shows)
                fprintf(stderr, "%s gave %s\n", stk_describe(known).text, stk_describe(made).text);
            check_promise(known, made);
        }
    }
    return STK_OK;
}

static outcome run(const trial *t, bool optimize, const char *device)
{
    const stk_options options = {.size = sizeof options,
                                 .batch_size = t->batch_size,
                                 .num_threads = 1,
                                 .max_memory = MAX_MEMORY};
    stk_pipeline *pipeline = NULL;
    outcome out = {0};

    setenv("STOKER_OPTIMIZE", optimize ? "1" : "0", true);
    setenv("STOKER_DEVICE", device, true);
    mallopt(M_PERTURB, optimize ? 0x11 : 0xcc); /* so that bytes that are never written differ */
    stk_fail(STK_OK, "stale message");
    out.status = stk_pipeline_create(t->graph, &options, &pipeline);
    if (out.status == STK_OK)
        out.status = run_once(t, pipeline, &out);
    if (out.status != STK_OK)
        check_refusal(out.status);
    stk_pipeline_destroy(pipeline);
    return out;
}

static stk_tensor on_host(trial *t, stk_batch *batch, int index)
{
    stk_tensor sample = *stk_batch_sample(batch, index);
    const size_t offset = (uintptr_t)sample.data - (uintptr_t)stk_batch_data(batch);
    const size_t bytes = stk_tensor_bytes(&sample);

    if (stk_batch_device(batch) >= 0 && bytes > 0)
        REQUIRE(stk_batch_copy_to_host(batch, offset, bytes, sample.data = take(t, bytes)) ==
                STK_OK);
    return sample;
}

/* Bit for bit, but that one NaN is as good as another. */
static void check_same(const stk_tensor *a, const stk_tensor *b)
{
    const size_t width = stk_type_size(a->type), bytes = stk_tensor_bytes(a);

    if (bytes == 0 || memcmp(a->data, b->data, bytes) == 0)
        return;
    for (size_t at = 0; at < bytes; at += width) {
        const int64_t i = (int64_t)(at / width);
        REQUIRE(memcmp((char *)a->data + at, (char *)b->data + at, width) == 0 ||
                (isnan(stk_number_at(a, i)) && isnan(stk_number_at(b, i))));
    }
}

/* Integers within 1, and floats within a thousandth of the largest. */
static void check_near(const stk_tensor *a, const stk_tensor *b)
{
    const int64_t count = stk_tensor_volume(a);
    double largest = 1;

    for (int64_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(stk_number_at(a, i)));
    const double slack = (stk_type_is_float(a->type) ? 0 : 1) + 1e-3 * largest;
    for (int64_t i = 0; i < count; i++) {
        const double x = stk_number_at(a, i), y = stk_number_at(b, i);
        REQUIRE(x == y || fabs(x - y) <= slack || (isnan(x) && isnan(y)));
    }
}

/* With no `check`, compares only types, shapes and layouts. */
static void compare(trial *t, const outcome *one, const outcome *other,
                    void (*check)(const stk_tensor *a, const stk_tensor *b))
{
    for (int i = 0; i < STK_MIN(one->count, other->count); i++) {
        REQUIRE(stk_batch_size(one->batches[i]) == stk_batch_size(other->batches[i]));
        for (int sample = 0; sample < stk_batch_size(one->batches[i]); sample++) {
            const stk_tensor a = on_host(t, one->batches[i], sample),
                             b = on_host(t, other->batches[i], sample);
            REQUIRE(stk_tensor_expect(&a, &b) == STK_OK && stk_tensor_same_shape(&a, &b));
            if (check)
                check(&a, &b);
        }
    }
}

static void release(const outcome *out)
{
    for (int i = 0; i < out->count; i++)
        stk_batch_release(out->batches[i]);
}

static void note_success(const stk_op *op)
{
    for (int i = 0; i < MAX_OPERATORS && stk_operator_at(i); i++)
        if (stk_operator_at(i) == op)
            succeeded[i] = op;
}

static void hold_to_plain_plan(trial *t, const outcome *first)
{
    const outcome plain = run(t, false, "sim");

    /* The optimiser may spare a sample that is over the limit, or that a cut file cannot give. */
    if (first->status == STK_OK)
        REQUIRE(plain.status == STK_OK || plain.status == STK_ERROR_LIMIT || t->has_cut_file);
    else
        REQUIRE(plain.status != STK_OK);
    compare(t, first, &plain, check_same);
    release(&plain);
}

/* A later node may magnify a difference in rounding. */
static void hold_to_cpu(trial *t, const outcome *first)
{
    const outcome on_cpu = run(t, true, "cpu");

    /* Only the CPU refuses to divide integers by zero. */
    if (t->node_count == 1 && strcmp(t->subject->name, "arithmetic") != 0)
        REQUIRE((on_cpu.status == STK_OK) == (first->status == STK_OK));
    compare(t, &on_cpu, first, t->node_count == 1 ? check_near : NULL);
    release(&on_cpu);
}

static void run_trial(trial *t)
{
    const outcome first = run(t, true, "sim");
    stk_simulator_info report = {.size = sizeof report};

    if (t->node_count > 1 || t->has_constant || one_in(&t->dice, 4))
        hold_to_plain_plan(t, &first);
    if (t->on_gpu)
        hold_to_cpu(t, &first);
    release(&first);
    if (first.status == STK_OK)
        note_success(t->subject);
    if (t->on_gpu)
        REQUIRE(stk_describe_simulator(&report) == STK_OK && !report.hazards &&
                !report.device_bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static trial t;

    set_up();
    stk_fail(STK_OK, "stale message");
    const stk_status status = draw_trial(&t, bytes, size);
    if (status != STK_OK)
        check_refusal(status);
    else if (shows)
        show(&t);
    if (status == STK_OK)
        run_trial(&t);
    clear_trial(&t);
    return 0;
}

/* Seeded trials for each operator in turn. Nearly all must give a result in some of them, or the
 * recipes no longer lead to the kernels. */
void replay_more(void)
{
    enum { TRIALS = 32, TRIAL_BYTES = 400 };
    const stk_op *op = NULL;
    int count = 0, missed = 0;

    for (; (op = stk_operator_at(count)); count++) {
        const uint32_t key = key_of(op);
        stk_random random = {.key = key};
        for (int i = 0; i < TRIALS; i++) {
            uint8_t bytes[TRIAL_BYTES];
            for (int at = 0; at < TRIAL_BYTES; at++)
                bytes[at] = (uint8_t)(at < 4 ? key >> 8 * at : stk_random_bits(&random));
            LLVMFuzzerTestOneInput(bytes, sizeof bytes);
        }
        const bool runs_alone = op->stages || !(op->traits & (STK_OP_FED | STK_OP_MIXES));
        if (count < MAX_OPERATORS && !succeeded[count] && runs_alone) {
            fprintf(stderr, "%s gave no result\n", op->name);
            missed++;
        }
    }
    REQUIRE(missed == 0);
}
