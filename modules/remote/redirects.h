/* A GET that follows redirects. */
#ifndef REMOTE_REDIRECTS_H
#define REMOTE_REDIRECTS_H

#include "transfer.h"

/* Succeeds if a server has answered, with any status. Only the first address's origin gets its
 * login or a signature. */
stk_status get_following_redirects(http_get get, http_response *response);

#endif
