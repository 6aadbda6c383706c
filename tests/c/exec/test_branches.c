#include "probe.h"

enum { BATCH = 64 };

static stk_port add_with(stk_graph *graph, const char *op, const stk_port *inputs, int count,
                         const stk_arg *args)
{
    const stk_node_spec spec = {
        .size = sizeof spec, .op = op, .inputs = inputs, .input_count = count, .args = args};
    stk_port output = {0};

    assert_ok(stk_graph_add(graph, &spec, &output));
    return output;
}

/* Branch k has k probes, so it makes a ticket into k + 1 times itself. */
static void check_switch(probe_kind kind)
{
    stk_graph *graph = new_graph();
    probe source = {.ragged = true}, steps[3] = {0};
    stk_batch *outputs[2];

    const stk_port index =
        add_builtin(graph, "random.uniform", NO_INPUT, STK_ARGS(STK_NUMBERS("values", 0, 1, 2)));
    const stk_port tickets = add_probe(graph, PER_SAMPLE, NO_INPUT, &source);
    const int split =
        add_with(graph, "split", (stk_port[]){tickets, index}, 2, STK_ARGS(STK_NUMBERS("n", 3)))
            .node;
    const stk_port parts[] = {
        {split, 0},
        add_probe(graph, kind, (stk_port){split, 1}, &steps[0]),
        add_probe(graph, PER_SAMPLE, add_probe(graph, kind, (stk_port){split, 2}, &steps[1]),
                  &steps[2]),
    };
    assert_ok(stk_graph_add_output(graph, index));
    stk_pipeline *pipeline = build_pipeline(
        graph, add_with(graph, "merge", parts, 3, STK_ARGS(STK_FROM("index", index))),
        (stk_options){.batch_size = BATCH, .num_threads = 3, .cpu_queue_depth = 1});
    assert_ok(stk_pipeline_run(pipeline, outputs));

    int taken[3] = {0};
    for (int i = 0; i < BATCH; i++) {
        const int branch = (int)((const float *)stk_batch_data(outputs[0]))[i];
        assert_int_equal(*(const int64_t *)stk_batch_sample(outputs[1], i)->data, (branch + 1) * i);
        taken[branch]++;
    }
    assert_true(taken[0] && taken[1] && taken[2]);
    assert_true(steps[0].samples == taken[1] && steps[2].samples == taken[2]);
    stk_batch_release(outputs[0]);
    stk_batch_release(outputs[1]);
    stk_pipeline_destroy(pipeline);
}

TEST(branches_run_only_their_samples_across_units_of_any_kind)
{
    for (probe_kind kind = PER_SAMPLE; kind <= JOIN; kind++)
        check_switch(kind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches_run_only_their_samples_across_units_of_any_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
