/* The passes, in the order in which they run, and what they share. They know operators by their
 * descriptors, never by name. */
#ifndef STK_PLAN_PASSES_H
#define STK_PLAN_PASSES_H

#include "plan/plan.h"

stk_status stk_copy_graph(stk_plan *plan, const stk_graph *graph, bool optimize);

stk_status stk_prune(stk_plan *plan); /* also counts the uses of each value */
stk_status stk_validate(stk_plan *plan);
stk_status stk_infer_again(stk_plan *plan, stk_plan_node *node); /* now that more is known */
stk_status stk_merge_duplicates(stk_plan *plan);
stk_status stk_open_nodes(stk_plan *plan);
stk_status stk_find_sources(stk_plan *plan);
stk_status stk_share_blocks(stk_plan *plan); /* a part of that */
void stk_free_shared_blocks(stk_shared_blocks *shared);
stk_status stk_fold_constants(stk_plan *plan);
stk_status stk_fuse(stk_plan *plan);
stk_status stk_push_regions(stk_plan *plan);
stk_status stk_defer_reads(stk_plan *plan);
stk_status stk_form_units(stk_plan *plan);
stk_status stk_find_reads(stk_plan *plan); /* a part of that */
stk_status stk_link_units(stk_plan *plan);
stk_status stk_plan_substitutes(stk_plan *plan); /* part of that */
stk_status stk_assign_streams(stk_plan *plan);
stk_status stk_run_stream_passes(stk_plan *plan);
stk_status stk_place_events(stk_plan *plan);
stk_status stk_verify(stk_plan *plan);

/* Calls `action` with a workspace whose inputs are what is known of the node's. */
stk_status stk_at_build(stk_plan *plan, stk_plan_node *node,
                        stk_status (*action)(stk_plan *, stk_plan_node *, stk_workspace *));

/* These call the operator's `open` and `close`, if it has them. */
stk_status stk_open_node(stk_plan *plan, stk_plan_node *node);
void stk_close_node(stk_plan_node *node);

/* Whether nothing but its results would show that the node ran. */
bool stk_node_is_plain(const stk_plan_node *node);
/* Whether it is re-entrant, and takes one sample at a time on the CPU. */
bool stk_node_is_per_sample(const stk_plan_node *node);

#endif
