/* STOKER_DUMP_GRAPH: the plan after each pass, which is also the plan before the next. */
#ifndef STK_PLAN_DUMP_H
#define STK_PLAN_DUMP_H

#include "formats/json/document.h"
#include "plan/plan.h"

/* Writes the next pair of files, if the variable is set. `pass` may be any text. */
stk_status stk_dump_plan(stk_plan *plan, const char *pass);

/* An object that says which node this is, and where it runs. NULL if memory runs out. */
json_t *stk_plan_node_json(const stk_plan_node *node);

#endif
