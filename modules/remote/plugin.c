/* http://, https:// and s3://. The library loads this plug-in when it first meets one of them. */
#include "clients.h"
#include "services.h"

#include <stoker/plugin.h>

static const stk_storage http = {.size = sizeof http,
                                 .scheme = "http",
                                 .request = request_http,
                                 .close_idle = close_idle_clients};
static const stk_storage https = {.size = sizeof https,
                                  .scheme = "https",
                                  .request = request_http,
                                  .close_idle = close_idle_clients};
static const stk_storage s3 = {
    .size = sizeof s3, .scheme = "s3", .request = request_s3, .close_idle = close_idle_clients};

STK_REGISTER_STORAGE(http);
STK_REGISTER_STORAGE(https);
STK_REGISTER_STORAGE(s3);
