/* Stream passes from C, and the check that comes after them. */
#include "api/plugins.h"
#include "api/storages.h"
#include "pipelines.h"
#include "plan/options.h"
#include "plan/passes.h"

#include <stdlib.h>
#include <stoker/pass.h>

static stk_port add_copy(stk_graph *graph, stk_port input, const char *name)
{
    return add_builtin(graph, "copy", input,
                       STK_ARGS(STK_TEXT("device", "gpu"), STK_TEXT("name", name)));
}

static stk_graph *fork_in_two(void)
{
    stk_graph *graph = new_graph();
    const stk_port top =
        add_copy(graph, add_builtin(graph, "random.uniform", NO_INPUT, NULL), "top");

    assert_ok(stk_graph_add_output(graph, add_copy(graph, top, "left")));
    assert_ok(stk_graph_add_output(graph, add_copy(graph, top, "right")));
    return graph;
}

static stk_status plan_with(stk_stream_pass pass, stk_plan **plan)
{
    const stk_stream_pass *passes[] = {&pass};
    stk_options given = {.size = sizeof given,
                         .batch_size = 1,
                         .stream_passes = passes,
                         .stream_pass_count = 1},
                options;

    STK_TRY(stk_resolve_options(&given, &options));
    stk_graph *graph = fork_in_two();
    const stk_status status = stk_plan_create(graph, &options, true, stk_find_storage, plan);
    stk_graph_destroy(graph);
    return status;
}

#define PASS(function) ((stk_stream_pass){sizeof(stk_stream_pass), #function, function, NULL})

static stk_status give_up(const stk_pass_graph *graph, stk_streams *streams, void *reason)
{
    (void)graph, (void)streams;
    return reason ? stk_fail(STK_ERROR_DATA, "%s", (const char *)reason) : (stk_status)99;
}

static stk_status overreach(const stk_pass_graph *graph, stk_streams *streams, void *context)
{
    (void)context;
    assert_null(stk_pass_node_at(graph, -1));
    assert_null(stk_pass_node_at(graph, stk_pass_node_count(graph)));
    assert_int_equal(stk_streams_get(streams, 1000), STK_NO_STREAM);
    assert_int_equal(stk_streams_set(streams, 1000, 0), STK_ERROR_INDEX);
    return STK_OK;
}

TEST(a_failure_names_the_pass)
{
    stk_stream_pass pass = PASS(give_up);
    stk_plan *plan = NULL;
    char reason[] = "too hot";

    assert_fails(plan_with(PASS(overreach), &plan), STK_ERROR_CALLBACK,
                 "'overreach' failed: there is no node 1000");
    assert_fails(plan_with(pass, &plan), STK_ERROR_CALLBACK, "failed: it gave no reason");
    pass.context = reason;
    assert_fails(plan_with(pass, &plan), STK_ERROR_CALLBACK, "'give_up' failed: too hot");
    pass.run = NULL;
    assert_fails(plan_with(pass, &plan), STK_ERROR_ARGUMENT, "[0]: a stream pass needs a name");
    assert_null(plan);
}

TEST(a_pass_is_read_only_as_far_as_its_size)
{
    char reason[] = "past the end";
    stk_stream_pass pass = {offsetof(stk_stream_pass, context), "old", give_up, reason};
    stk_plan *plan = NULL;

    assert_fails(plan_with(pass, &plan), STK_ERROR_CALLBACK, "failed: it gave no reason");
    pass.size = 0;
    assert_fails(plan_with(pass, &plan), STK_ERROR_ARGUMENT, "size of stk_stream_pass");
    pass.size = 2 * sizeof pass;
    assert_fails(plan_with(pass, &plan), STK_ERROR_ARGUMENT, "newer version");
}

static stk_plan_node *node_named(stk_plan *plan, const char *name)
{
    return &plan->nodes[stk_plan_find(plan, name) - plan->nodes];
}

static void break_each_order(stk_plan *plan)
{
    assert_int_equal(plan->stream_count, 2);
    assert_null(plan->options.stream_passes);
    stk_plan_node *top = node_named(plan, "top"), *right = node_named(plan, "right");

    right->waits.count = 0;
    assert_fails(stk_verify(plan), STK_ERROR_STATE, "'right' on stream 1 wait for 'top'");
    right->waits.count = 1;
    top->sends = false;
    assert_fails(stk_verify(plan), STK_ERROR_STATE, "'right' on stream 1 wait for 'top'");
    top->sends = true;
    assert_ok(stk_verify(plan));
    plan->units[node_named(plan, "left")->unit].producers.count = 0;
    assert_fails(stk_verify(plan), STK_ERROR_STATE, "'left' on stream 0 wait for 'top'");
}

TEST(each_missing_order_is_found)
{
    stk_plan *plan = NULL;

    assert_ok(plan_with(PASS(stk_balance_streams), &plan));
    if (plan)
        break_each_order(plan);
    stk_plan_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_names_the_pass),
        cmocka_unit_test(a_pass_is_read_only_as_far_as_its_size),
        cmocka_unit_test(each_missing_order_is_found),
    };
    setenv("STOKER_DEVICE", "sim", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
