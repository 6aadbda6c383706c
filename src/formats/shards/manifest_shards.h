/* A manifest's second pass, which knows its format and visits its shards. */
#ifndef STK_FORMATS_SHARDS_MANIFEST_SHARDS_H
#define STK_FORMATS_SHARDS_MANIFEST_SHARDS_H

#include "formats/json/stream.h"
#include "formats/shards/manifest.h"

#define STK_MANIFEST_FORMAT "stoker-manifest"
enum { STK_MANIFEST_VERSION = 1 };

typedef struct stk_manifest_layout {
    stk_manifest_header header;
    const char *list; /* the key of the list of shards; NULL if the text maps names to counts */
    const char *base; /* the folder of relative names, or NULL */
} stk_manifest_layout;

stk_status stk_visit_manifest_shards(const stk_json_stream *stream,
                                     const stk_manifest_layout *layout, stk_manifest_visitor *visit,
                                     void *context);

stk_status stk_read_sample_count(const stk_token *token, int64_t *count);

#endif
