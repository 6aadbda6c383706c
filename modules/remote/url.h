/* Addresses of the form "SCHEME://[LOGIN@]HOST[:PORT][/PATH][?QUERY]". */
#ifndef REMOTE_URL_H
#define REMOTE_URL_H

#include "text.h"

/* Each part ends where the next one starts. */
typedef struct {
    const char *login, *host, *path, *query; /* with "@", the port, "/" and "?" */
} url_parts;

bool is_http_url(const char *url);
url_parts split_url(const char *url); /* of one that is_http_url() */
/* A hash of the scheme, the host and the port. */
uint64_t url_origin(const char *url);

/* Encodes what an address may not hold, such as blanks, and leaves its "%XX" alone. */
void encode_url(text *url, const char *typed);

#endif
