/* What --data does to a pipeline. */
#ifndef CLI_DATA_READER_H
#define CLI_DATA_READER_H

#include <stoker/stoker.h>

/* Replaces `*graph` with one whose reader reads `data`: a folder, a zip archive, a list, shards
 * or one video or recording. The caller destroys `*graph` even after a failure. */
stk_status cli_point_at_data(stk_graph **graph, stk_options *options, const char *data);

#endif
