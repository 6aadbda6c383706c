/* Where S3 is, and as whom to ask: from AWS's variables and files, or the program's source. */
#ifndef REMOTE_AWS_SETTINGS_H
#define REMOTE_AWS_SETTINGS_H

#include "response.h"

#include <limits.h>

typedef struct aws_settings {
    stk_s3_credentials credentials; /* empty for anonymous access */
    const char *origin;             /* of those, or why there are none, for messages */
    char region[REGION_SIZE];
    char endpoint[1024]; /* empty for Amazon's own */
    bool puts_bucket_in_host;
    char ca_bundle[PATH_MAX];
    uint64_t variables; /* their hash, which is set even if loading fails */
} aws_settings;

/* A change of a variable counts at once. Files and the source are asked only now and then, or
 * `after_refusal`. */
stk_status load_aws_settings(bool after_refusal, aws_settings *aws);

uint64_t hash_credentials(const stk_s3_credentials *credentials);
bool is_region(const char *name); /* whether it can be one, and go into a host's name */

#endif
