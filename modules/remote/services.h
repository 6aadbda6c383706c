/* The `request` functions of this module's services. */
#ifndef REMOTE_SERVICES_H
#define REMOTE_SERVICES_H

#include <stoker/storage.h>

stk_status request_http(void *context, stk_request *request);
stk_status request_s3(void *context, stk_request *request);

#endif
