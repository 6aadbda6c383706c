/* AWS Signature Version 4, for a GET from S3. That of libcurl 7 cannot sign every key and query. */
#ifndef REMOTE_SIGV4_H
#define REMOTE_SIGV4_H

#include "aws_settings.h"

#include <time.h>

typedef stk_status header_adder(void *context, const char *line);

/* `url` must be canonical already: encoded by text_encode(), with its query in order. */
stk_status sign_get(const aws_settings *aws, const char *url, time_t now, header_adder *add,
                    void *context);

#endif
