/* One GET and its reply. */
#ifndef REMOTE_TRANSFER_H
#define REMOTE_TRANSFER_H

#include "response.h"

typedef struct aws_settings aws_settings;

/* Gets the body of a success in pieces, the first of which is empty. */
typedef struct body_sink {
    stk_status (*receive)(struct body_sink *sink, const http_response *response, const char *data,
                          size_t bytes);
    bool has_enough; /* It sets this to hang up. */
} body_sink;

typedef struct {
    stk_request *request; /* for its name, its limit on stalls and `poll` */
    const char *url;
    int64_t offset, bytes;   /* With no bytes, no range is asked for. */
    const aws_settings *aws; /* NULL but for S3 */
    bool is_signed;
    body_sink *sink;
} http_get;

/* Succeeds if the server has answered, with any status. `location` is where that redirects to, or
 * else empty. */
stk_status run_transfer(const http_get *get, http_response *response, text *location);

#endif
