#include "base/alloc.h"
#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "kernels/lookup/lookup.h"
#include "kernels/lookup/lookup_cuda.h"
#include "ops/common/describe.h"

#include <inttypes.h>
#include <stoker/gpu.h>

typedef struct {
    stk_ints keys;
    stk_floats values;
    float default_value;
    stk_type dtype;
} lookup_args;

static const stk_param params[] = {
    STK_PARAM(INTS, lookup_args, keys, .max = UINT16_MAX,
              .doc = "Inputs, from 0 to 65535. Of equal keys, the last counts."),
    STK_PARAM(FLOATS, lookup_args, values, .doc = "The result for each key."),
    STK_PARAM(FLOAT, lookup_args, default_value, .doc = "The result for any other input."),
    STK_PARAM(TYPE, lookup_args, dtype, .value = STK_FLOAT32, .old_name = "output_dtype",
              .doc = "Element type of the result. Values are converted as by `cast`."),
    {0},
};

/* It covers every byte, and its last entry is the default. */
typedef struct {
    uint32_t last;
    uint64_t entries[]; /* packed, of the result's type */
} table;

static stk_status describe(stk_workspace *ws)
{
    const lookup_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);

    if (args->keys.count != args->values.count)
        return stk_fail(STK_ERROR_ARGUMENT, "there are %" PRId64 " keys, but %" PRId64 " values",
                        args->keys.count, args->values.count);
    if (!stk_may_hold_integers(in))
        return stk_fail(STK_ERROR_DATA, "the input must hold integers, not %s",
                        stk_type_name(in->type));
    stk_output_like(ws, 0, in)->type = args->dtype;
    return STK_OK;
}

static void set_entry(table *t, int64_t key, stk_type type, float value)
{
    stk_convert((char *)t->entries + (size_t)key * stk_type_size(type), type, &value, STK_FLOAT32,
                1);
}

static stk_status open_table(stk_workspace *ws, void **state)
{
    const lookup_args *args = stk_args(ws);
    int64_t last = UINT8_MAX + 1;

    for (int64_t i = 0; i < args->keys.count; i++)
        last = STK_MAX(last, args->keys.at[i] + 1);
    table *t = stk_aligned_alloc(sizeof *t + (size_t)(last + 1) * stk_type_size(args->dtype));
    if (!t)
        return STK_ERROR_MEMORY;
    *state = t;
    t->last = (uint32_t)last;
    for (int64_t key = 0; key <= last; key++)
        set_entry(t, key, args->dtype, args->default_value);
    for (int64_t i = 0; i < args->keys.count; i++)
        set_entry(t, args->keys.at[i], args->dtype, args->values.at[i]);
    return STK_OK;
}

static void close_table(void *state)
{
    stk_free(state);
}

/* As unsigned numbers, negative keys lie past the table too. */
#define GATHER(Entry)                                                                              \
    for (int64_t i = 0; i < count; i++)                                                            \
        ((Entry *)to)[i] = ((const Entry *)t->entries)[STK_MIN((uint32_t)keys[i], last)];          \
    return

static void gather(void *to, size_t size, const table *t, const int32_t *keys, int64_t count)
{
    const uint32_t last = t->last;

    /* clang-format off */
    switch (size) {
    case 1: GATHER(uint8_t);
    case 2: GATHER(uint16_t);
    case 4: GATHER(uint32_t);
    default: GATHER(uint64_t);
    }
    /* clang-format on */
}

static void look_up_on_cpu(const table *t, const stk_tensor *in, const stk_tensor *out)
{
    enum { STRETCH = 512 };
    const size_t in_size = stk_type_size(in->type), out_size = stk_type_size(out->type);
    const int64_t volume = stk_tensor_volume(in);
    int32_t keys[STRETCH];

    if (in->type == STK_UINT8 && out_size == 1) {
        stk_lookup(out->data, in->data, volume, (const stk_byte_table *)t->entries);
        return;
    }
    for (int64_t done = 0; done < volume; done += STRETCH) {
        const int64_t count = STK_MIN(volume - done, STRETCH);

        stk_convert(keys, STK_INT32, (char *)in->data + (size_t)done * in_size, in->type, count);
        gather((char *)out->data + (size_t)done * out_size, out_size, t, keys, count);
    }
}

static stk_status look_up(stk_workspace *ws, const void *uploaded_entries)
{
    const table *t = stk_state(ws);
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);

    if (!stk_on_gpu(ws)) {
        look_up_on_cpu(t, in, out);
        return STK_OK;
    }
    const stk_gather_job job = {
        .to = stk_address_of(out->data),
        .keys = stk_address_of(in->data),
        .entries = stk_address_of(uploaded_entries),
        .count = stk_tensor_volume(in),
        .key_type = in->type,
        .entry_bytes = (uint32_t)stk_type_size(out->type),
        .last = t->last,
    };
    if (in->type == STK_UINT8 && job.entry_bytes == 1)
        return stk_launch_lookup(ws, job.to, job.keys, job.count, 1, job.entries);
    return stk_enqueue(ws, &stk_kernel_gather_entries,
                       stk_ceil_div(job.count, STK_GATHER_KEYS_PER_BLOCK), &job);
}

static const void *upload_entries(stk_workspace *ws)
{
    const lookup_args *args = stk_args(ws);
    const table *t = stk_state(ws);

    return stk_upload(ws, t->entries, (t->last + 1) * stk_type_size(args->dtype));
}

static stk_status run(stk_workspace *ws)
{
    const void *entries = upload_entries(ws);

    return entries ? look_up(ws, entries) : STK_ERROR_MEMORY;
}

/* On the GPU, so that a batch's samples share one copy of the table. */
static stk_status run_batch(stk_workspace *ws)
{
    const void *entries = upload_entries(ws);

    if (!entries)
        return STK_ERROR_MEMORY;
    for (int sample = 0; sample < stk_sample_count(ws); sample++) {
        STK_TRY(stk_select_sample(ws, sample));
        STK_TRY(describe(ws));
        STK_TRY(stk_allocate_output(ws, 0));
        STK_TRY(look_up(ws, entries));
    }
    return STK_OK;
}

const stk_op stk_op_lookup_table = {
    .size = sizeof(stk_op),
    .name = "lookup_table",
    .doc = "Replaces each integer by its value in a table.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(lookup_args),
    .infer = describe,
    .open = open_table,
    .close = close_table,
    .setup = describe,
    .run = run,
    .run_batch = run_batch,
    .needs_batch = stk_on_gpu,
    .launch = run,
    .launch_batch = run_batch,
};
