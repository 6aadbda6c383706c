/* An object's size and version, or a range of its bytes, over HTTP. */
#ifndef REMOTE_OBJECT_H
#define REMOTE_OBJECT_H

#include "transfer.h"

/* Carries out the STAT or READ of `get.request`; the range and the sink are set here. If it
 * succeeds and the response is no success, then no callback was called. */
stk_status get_object(http_get get, http_response *response);

#endif
