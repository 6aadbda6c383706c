/* What plug-ins have registered, in order. The lists only grow, and any thread may read them. These
 * load nothing: call stk_load_plugin_path() first. */
#ifndef STK_API_PLUGINS_H
#define STK_API_PLUGINS_H

#include <stoker/op.h>
#include <stoker/plugin.h>
#include <stoker/stoker.h>

struct stk_stream_pass;

/* NULL past the last. The descriptors are checked, of the present size, and last for good. */
const stk_op *stk_plugin_operator(int index);
const struct stk_stream_pass *stk_plugin_pass(int index);
const struct stk_storage *stk_plugin_storage(int index);

/* stk_load_plugin(), without a look at STOKER_PLUGIN_PATH. */
stk_status stk_register_library(const char *path);

/* From operators.c. NULL past the last. */
const stk_op *stk_built_in_operator(int index);

#endif
