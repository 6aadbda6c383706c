/* Tar shards in memory, behind a service whose replies break off now and then. A sample's part "n"
 * holds its number. Folders of the scheme mem:// have the same shards, counted in different ways.
 */
#ifndef STK_TESTS_MEMORY_SHARDS_H
#define STK_TESTS_MEMORY_SHARDS_H

#include "testing.h"

#include <stoker/loader.h>

enum { SHARD_COUNT = 2, SHARD_FOLDERS = 4 };

/* "bare", "indexed" (by our manifest), "sized" (by sizes.json) and "packed" (the same, in zlib). */
extern const char *const shard_folders[SHARD_FOLDERS];

void serve_shards(int samples_in_each);
void stop_serving_shards(void);

stk_graph *read_shards(const char *folder);
/* The shards of "indexed" and "packed", mixed in equal shares. */
stk_graph *mix_shards(void);
bool holds_its_indices(const stk_batch *numbers, const stk_step *step);

#endif
