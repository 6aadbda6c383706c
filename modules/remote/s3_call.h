/* A call to S3, which finds the bucket's region and renews credentials by itself. */
#ifndef REMOTE_S3_CALL_H
#define REMOTE_S3_CALL_H

#include "aws_settings.h"
#include "transfer.h"

typedef struct {
    stk_request *request;
    char bucket[256];
    const char *key; /* in the request's name */
    aws_settings aws;
} s3_call;

stk_status start_s3_call(s3_call *call, stk_request *request);

/* Adds the bucket's address, with no "/" at its end. */
void add_bucket_url(text *url, const aws_settings *aws, const char *bucket);

/* Runs a GET that has its address and signer. It succeeds if the server has answered. */
typedef stk_status s3_sender(http_get get, http_response *response);

/* `target` is what follows the bucket's address. `sink` may be NULL if `send` has its own. */
stk_status send_to_s3(s3_call *call, const text *target, s3_sender *send, body_sink *sink,
                      http_response *response);
stk_status fail_s3_call(const s3_call *call, const http_response *response);

#endif
