/* Audio and most of its features have no layout, so only the operators that made them can tell them
 * from other arrays. */
#include "preview/preview.h"

/* With those that the planner makes of a spectrogram and the steps after it. */
#define LINEAR_SPECTROGRAMS "spectrogram", "mel_spectrogram"
#define DECIBEL_SPECTROGRAMS "log_spectrogram", "log_mel_spectrogram"

static stk_audio_form with_layout(stk_audio_form form, const stk_tensor *sample)
{
    const int frequency = stk_tensor_axis(sample, 'f'), time = stk_tensor_axis(sample, 't');

    if (stk_tensor_axis(sample, 'H') >= 0 && stk_tensor_axis(sample, 'W') >= 0)
        return (stk_audio_form){0};
    if (frequency >= 0 && time >= 0)
        return (stk_audio_form){STK_SPECTROGRAM, form.unit, .is_time_major = time < frequency};
    return form;
}

static stk_audio_form after_spectrogram(const stk_plan_node *node)
{
    const bool is_magnitude = *(const int64_t *)stk_node_argument(node, "power") == 1;
    const bool is_linear = stk_node_is_any(node, STK_WORDS(LINEAR_SPECTROGRAMS));

    return (stk_audio_form){STK_SPECTROGRAM,
                            !is_linear     ? STK_DECIBELS
                            : is_magnitude ? STK_MAGNITUDE
                                           : STK_ANY_UNIT,
                            .is_time_major = *(const int *)stk_node_argument(node, "layout")};
}

static stk_audio_form after_transpose(const stk_plan_node *node, stk_audio_form form)
{
    const stk_ints *perm = stk_node_argument(node, "perm");

    if (perm->count > 2)
        return (stk_audio_form){.unit = form.unit};
    form.is_time_major ^= perm->count == 0 || perm->at[0] == 1 || perm->at[0] == -1;
    return form;
}

static bool keeps_form(const stk_plan_node *node)
{
    return stk_node_keeps_values(node) ||
           stk_node_is_any(node, STK_WORDS("slice", "subscript", "expand_dims", "squeeze", "split",
                                           "merge", "select"));
}

static stk_audio_form after_node(const stk_plan_node *node, stk_audio_form form)
{
    if (stk_node_is_any(node, STK_WORDS("decoders.audio", "readers.nemo_asr", "audio_resample",
                                        "speed_perturb", "preemphasis_filter", "add_noise")))
        return (stk_audio_form){STK_WAVEFORM, .is_time_major = true};
    if (stk_node_is_any(node, STK_WORDS(LINEAR_SPECTROGRAMS, DECIBEL_SPECTROGRAMS)))
        return after_spectrogram(node);
    if (stk_node_is_any(node, STK_WORDS("mel_filter_bank", "spec_augment")))
        return (stk_audio_form){STK_SPECTROGRAM, form.unit, .is_time_major = form.is_time_major};
    if (stk_node_is(node, "to_decibels"))
        return (stk_audio_form){form.kind, STK_DECIBELS, .is_time_major = form.is_time_major};
    if (stk_node_is_any(node, STK_WORDS("mfcc", "normalize", "arithmetic")))
        return (stk_audio_form){form.kind, STK_ANY_UNIT, .is_time_major = form.is_time_major};
    if (stk_node_is(node, "transpose"))
        return after_transpose(node, form);
    return keeps_form(node) ? form : (stk_audio_form){0};
}

static stk_audio_form first_audio_input(const stk_plan_node *node, const stk_audio_form *forms)
{
    for (int i = 0; i < node->instance.call->positional_count; i++)
        if (forms[node->inputs[i]].kind != STK_NOT_AUDIO)
            return forms[node->inputs[i]];
    return (stk_audio_form){0};
}

static void trace(const stk_plan *plan, stk_audio_form *forms)
{
    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        if (!node->live)
            continue;
        const stk_audio_form after = after_node(node, first_audio_input(node, forms));
        for (int i = 0; i < node->instance.call->output_count; i++) {
            const bool is_alike = i == 0 || stk_node_is(node, "split");
            forms[node->first_output + i] =
                with_layout(is_alike ? after : (stk_audio_form){0},
                            &plan->values[node->first_output + i].known.tensor);
        }
    }
}

static bool has_extent_of_1(const stk_batch *batch, int axis)
{
    for (int i = 0; i < stk_batch_size(batch); i++)
        if (stk_batch_sample(batch, i)->shape[axis] != 1)
            return false;
    return true;
}

/* Passes over outer axes of extent 1, such as a model's one channel. */
static stk_audio_form with_axes(stk_audio_form form, const stk_batch *batch)
{
    const stk_tensor *sample = stk_batch_sample(batch, 0);
    const int frequency = stk_tensor_axis(sample, 'f'), time = stk_tensor_axis(sample, 't');
    int first = 0, last = sample->ndim - 1;

    while (last - first > 1 && has_extent_of_1(batch, first))
        first++;
    while (last - first > 1 && has_extent_of_1(batch, last))
        last--;
    if (form.kind == STK_WAVEFORM && last > first && has_extent_of_1(batch, first))
        form.is_time_major = false;
    if (frequency >= 0 && time >= 0)
        form.axes = (stk_picture_axes){frequency, time, STK_NONE, STK_NONE};
    else if (form.kind == STK_WAVEFORM && sample->ndim == 1)
        form.axes = (stk_picture_axes){STK_NONE, 0, STK_NONE, STK_NONE};
    else if (last - first == 1)
        form.axes = (stk_picture_axes){form.is_time_major ? last : first,
                                       form.is_time_major ? first : last, STK_NONE, STK_NONE};
    else
        form.kind = STK_NOT_AUDIO;
    return form;
}

stk_status stk_find_audio_forms(const stk_plan *plan, stk_batch *const *outputs,
                                stk_audio_form *found)
{
    stk_audio_form *forms = NULL;

    STK_TRY(STK_NEW(forms, plan->value_count));
    trace(plan, forms);
    for (int i = 0; i < plan->output_count; i++) {
        found[i] = with_layout(forms[plan->outputs[i].value], stk_batch_sample(outputs[i], 0));
        found[i] = with_axes(found[i], outputs[i]);
    }
    stk_free(forms);
    return STK_OK;
}
