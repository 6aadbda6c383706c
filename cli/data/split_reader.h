/* Shards give bytes, so a reader of clips has to become two nodes to read them. */
#ifndef CLI_DATA_SPLIT_READER_H
#define CLI_DATA_SPLIT_READER_H

#include <jansson.h>
#include <stoker/types.h>

/* Puts a decoders.video after that readers.video_clips of a saved pipeline. It takes over the
 * arguments that choose and convert frames, and all outputs but the label. */
stk_status cli_split_clip_reader(json_t *document, size_t number);

#endif
