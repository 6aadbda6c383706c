#include "api/listings.h"

#include "base/error.h"
#include "exec/pipeline.h"
#include "formats/listing.h"

#include <stoker/classes.h>
#include <string.h>

static const stk_listing *listing_of(const stk_plan_node *node)
{
    const stk_op *op = node->instance.call->op;
    const bool has_listing = strcmp(op->name, "readers.file") == 0 ||
                             strcmp(op->name, "readers.numpy") == 0 || (op->stages && op->read);

    return node->live && has_listing ? node->instance.state : NULL;
}

stk_status stk_pipeline_class_names(const stk_pipeline *pipeline, const char *reader,
                                    stk_strings *names)
{
    STK_TRY(
        stk_pipeline_reader(pipeline, reader, &(stk_reader_info){.size = sizeof(stk_reader_info)}));
    const stk_listing *listing = listing_of(stk_plan_find(pipeline->plan, reader));
    *names = listing ? stk_class_names(&listing->labels) : (stk_strings){0};
    return STK_OK;
}

static bool warn_of_pair(const stk_plan *plan, const stk_plan_node *first,
                         const stk_plan_node *second)
{
    const stk_listing *a = listing_of(first), *b = listing_of(second);
    stk_path one, other;

    const int64_t index = a && b ? stk_find_misordered(a, b) : -1;
    if (index < 0)
        return false;
    stk_path_table_get(&a->paths, (size_t)index, &one);
    stk_path_table_get(&b->paths, (size_t)index, &other);
    stk_warn_pipeline(&plan->options,
                      "the files of the readers '%s' and '%s' have matching names that sort "
                      "differently, so \"%s\" comes with \"%s\". To pair them by name, use "
                      "io.file.read_paired in place of the second reader",
                      first->instance.name, second->instance.name, one.listed, other.listed);
    return true;
}

void stk_warn_of_misordered_folders(const stk_plan *plan)
{
    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        for (const stk_plan_node *other = plan->nodes; listing_of(node) && other < node; other++)
            if (warn_of_pair(plan, other, node))
                return;
}
