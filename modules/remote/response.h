/* What a server has answered, and the error that this amounts to. */
#ifndef REMOTE_RESPONSE_H
#define REMOTE_RESPONSE_H

#include "text.h"

enum { REGION_SIZE = 64 };

typedef struct {
    int status;
    int64_t length;             /* of the body, or -1 */
    int64_t first, last, total; /* of Content-Range, or -1 */
    uint64_t etag, modified;    /* hashes, or 0 */
    double retry_after;
    char region[REGION_SIZE];    /* where S3 says that the bucket is */
    char code[64], message[512]; /* of S3's error document */
} http_response;

void clear_response(http_response *response);
/* Takes note of a header's line, which it may change. */
void read_header(http_response *response, char *line);

bool is_success(const http_response *response);
bool says_expired(const http_response *response);

/* Fails with "cannot read NAME: " and the text. */
stk_status fail_request(const stk_request *request, unsigned flags, const char *format, ...)
    STK_PRINTF(3, 4);
/* The same, for a status that is no success. `advice` follows that, and may be empty. */
stk_status fail_with_response(stk_request *request, const http_response *response,
                              const char *advice);

#endif
