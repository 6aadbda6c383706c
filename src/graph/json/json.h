/* Graphs as JSON. docs/pipelines.md describes the format. */
#ifndef STK_GRAPH_JSON_JSON_H
#define STK_GRAPH_JSON_JSON_H

#include "formats/json/document.h"
#include "graph/graph.h"

#define STK_JSON_FORMAT "stoker-pipeline"
enum { STK_JSON_VERSION = 1 };

typedef stk_status stk_op_finder(const char *name, const stk_op **op);

stk_status stk_save_json(const stk_graph *graph, const stk_options *options, stk_op_finder *find,
                         char **json);
stk_status stk_load_json(const void *json, size_t bytes, stk_op_finder *find, stk_graph **graph,
                         stk_options *options);

/* words.c: what enumerations are called. Each list ends with NULL. */

extern const char *const stk_concurrency_words[], *const stk_queue_policy_words[];
extern const char *const stk_stream_policy_words[], *const stk_type_words[];
const char *const *stk_words_for(const stk_param *param); /* NULL if it is no enumeration */
stk_status stk_read_word(const char *const *words, const char *word, int *place);

/* options.c. Reading leaves the options that are absent as they are. The texts that it reads lie
 * in `memory`, or in `json`. */

stk_status stk_options_to_json(const stk_options *options, json_t **json);
stk_status stk_read_options(json_t *json, stk_arena *memory, stk_options *options);

/* write_value.c: these give NULL if memory runs out. */

json_t *stk_json_port(stk_port port);
json_t *stk_json_constant(const stk_call *call, const stk_setting *setting);

/* read_value.c: what they make lies in `memory`, or in `json`. */

stk_status stk_read_port(json_t *json, stk_port *port);
stk_status stk_read_arg(json_t *json, const stk_param *param, stk_arena *memory, stk_arg *arg);

#endif
