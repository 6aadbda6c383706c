/* What --data does to a pipeline. */
#ifndef CLI_DATA_FOLDER_H
#define CLI_DATA_FOLDER_H

#include <stoker/stoker.h>

/* Replaces `*graph` with one whose reader reads `root`. If that holds images and no folders, they
 * are one class. The caller destroys `*graph` even after a failure. */
stk_status cli_point_at_data(stk_graph **graph, stk_options *options, const char *root);

#endif
