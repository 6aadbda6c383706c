/* A sample's three passes through per-sample nodes: shapes forwards, regions backwards, data
 * forwards. */
#include "base/error.h"
#include "os/clock.h"
#include "tensor/tensor.h"
#include "workspace/workspace.h"

#include <string.h>

static stk_status work_out_shapes(stk_workspace *ws, bool follows, bool leads)
{
    STK_TRY(stk_workspace_enter(ws, follows));
    if (ws->op->setup)
        STK_TRY(ws->op->setup(ws));
    if (leads || ws->follower) { /* The next node gets to see the description. */
        stk_sample *output = &ws->outputs[0];
        STK_TRY(stk_tensor_check(&output->tensor));
        stk_tensor_set_dense_strides(&output->tensor);
        output->tensor.data = NULL;
        output->tensor.source = ws->source;
        output->tensor.source_root = ws->source_root;
        output->present = true;
    }
    return STK_OK;
}

static stk_region whole(const stk_tensor *tensor)
{
    stk_region region = {0};

    memcpy(region.shape, tensor->shape, sizeof region.shape);
    return region;
}

static void cut_axis(stk_region *window, const stk_region *needed, int axis)
{
    int64_t end = 0;

    if (axis < 0 || !stk_checked_add(needed->origin[axis], needed->shape[axis], &end))
        return;
    const int64_t start = STK_MAX(needed->origin[axis], 0);
    end = STK_MIN(end, window->shape[axis]);
    if (start < end) {
        window->origin[axis] = start;
        window->shape[axis] = end - start;
    }
}

static void pass_region_back(stk_workspace *producer, stk_workspace *consumer)
{
    const stk_tensor *between = stk_output(producer, 0);
    const stk_region wanted =
        consumer->windowed ? consumer->window.part : whole(stk_output(consumer, 0));
    stk_region needed = whole(between);

    producer->window.part = needed;
    memcpy(producer->window.whole_shape, between->shape, sizeof between->shape);
    producer->windowed = true;
    consumer->op->input_region(consumer, &wanted, &needed);
    if (producer->op->traits & STK_OP_TIME_WINDOWS) {
        cut_axis(&producer->window.part, &needed, 0);
        return;
    }
    cut_axis(&producer->window.part, &needed, stk_tensor_axis(between, 'H'));
    cut_axis(&producer->window.part, &needed, stk_tensor_axis(between, 'W'));
}

static bool can_be_cut(const stk_tensor *tensor)
{
    return stk_tensor_axis(tensor, 'H') >= 0 && stk_tensor_axis(tensor, 'W') >= 0;
}

/* The first two passes, through the GPU's nodes that follow `ws`. Each gets just the window that it
 * asks for. They end before one that cannot, or that lacks the sample or fails on it: that one gets
 * a whole input, and reports its error when it is launched. */
static void ask_followers(stk_workspace *ws)
{
    stk_workspace *follower = ws->follower;

    if (!follower)
        return;
    if (can_be_cut(stk_output(ws, 0)) && stk_workspace_has_sample(follower)) {
        if (work_out_shapes(follower, true, false) == STK_OK) {
            ask_followers(follower);
            pass_region_back(ws, follower);
        } else {
            stk_clear_error();
        }
    }
    ws->outputs[0].present = false;
}

static stk_status compute(stk_workspace *ws, const stk_workspace *producer)
{
    if (producer || ws->windowed || ws->follower) /* Other nodes have been entered since. */
        stk_workspace_report(ws);
    if (producer) {
        ws->input_origin = producer->window.part.origin;
        STK_TRY(stk_workspace_densify(ws, 0));
    }
    stk_workspace_narrow(ws);
    if (ws->node->packs) {
        STK_TRY(stk_workspace_pack(ws));
    } else {
        STK_TRY(stk_workspace_allocate(ws));
        STK_TRY(ws->op->read ? stk_workspace_read(ws) : ws->op->run(ws));
    }
    return stk_workspace_leave(ws);
}

static void charge(int64_t *elapsed_ns, int node, int64_t *since)
{
    if (!elapsed_ns)
        return;
    const int64_t now = stk_now_ns();
    elapsed_ns[node] += now - *since;
    *since = now;
}

static stk_status take_through(stk_workspace *const *chain, int length, int64_t *elapsed_ns)
{
    int64_t since = elapsed_ns ? stk_now_ns() : 0;
    stk_status status = STK_OK;

    for (int i = 0; i < length; i++) {
        if (!stk_workspace_has_sample(chain[i]))
            return STK_OK;
        if ((status = work_out_shapes(chain[i], i > 0, i + 1 < length)) != STK_OK)
            return stk_error_in_sample(status, chain[i]);
        charge(elapsed_ns, i, &since);
    }
    ask_followers(chain[length - 1]);
    for (int i = length - 1; i > 0; i--)
        pass_region_back(chain[i - 1], chain[i]);
    for (int i = 0; i < length; i++) {
        if ((status = compute(chain[i], i > 0 ? chain[i - 1] : NULL)) != STK_OK)
            return stk_error_in_sample(status, chain[i]);
        charge(elapsed_ns, i, &since);
    }
    return STK_OK;
}

stk_status stk_run_chain(stk_workspace *const *chain, int length, int64_t *elapsed_ns)
{
    const stk_status status = take_through(chain, length, elapsed_ns);

    stk_arena_reset(&chain[0]->context->scratch);
    return status;
}
