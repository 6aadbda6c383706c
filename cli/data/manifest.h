/* Writing the manifest of some shards. */
#ifndef CLI_DATA_MANIFEST_H
#define CLI_DATA_MANIFEST_H

#include <jansson.h>
#include <stoker/manifest.h>

typedef struct cli_manifest {
    stk_manifest made;
    const char *file; /* NULL until it has been written */
} cli_manifest;

/* Without `output`, it goes beside local shards, or else into the working directory. `manifest`
 * starts out as zeros, and is to be freed even if this fails. */
stk_status cli_write_manifest(stk_strings shards, const char *output, cli_manifest *manifest);
void cli_free_manifest(const cli_manifest *manifest);

void cli_print_manifest(const cli_manifest *manifest);
json_t *cli_describe_manifest(const cli_manifest *manifest);

#endif
