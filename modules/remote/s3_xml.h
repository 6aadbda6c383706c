/* S3's documents: errors, and the pages of ListObjectsV2. */
#ifndef REMOTE_S3_XML_H
#define REMOTE_S3_XML_H

#include "response.h"

/* Fills in the code, the message and the region, as far as the body has them. */
void read_error_document(const buffer *body, http_response *response);

/* Starts as zeros, and ends with free(keys.data). */
typedef struct {
    buffer keys;                    /* and common prefixes: decoded, and each with its zero byte */
    char next[STK_PAGE_TOKEN_SIZE]; /* empty on the last page */
} s3_page;

/* Sets `*fault` to what is wrong with the document, or to NULL. Fails only for lack of memory. */
stk_status read_page_document(const buffer *body, s3_page *page, const char **fault);

#endif
