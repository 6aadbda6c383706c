#include "object.h"
#include "services.h"
#include "url.h"

stk_status request_http(void *context, stk_request *request)
{
    http_response response;
    text url;

    (void)context;
    if (request->kind == STK_REQUEST_LIST)
        return fail_request(request, 0, "HTTP has no listing of folders; name the files instead");
    encode_url(&url, request->name);
    if (url.overflows)
        return fail_request(request, 0, "the address is too long");
    STK_TRY(get_object((http_get){.request = request, .url = url.at}, &response));
    if (is_success(&response))
        return STK_OK;
    const stk_status status = fail_with_response(request, &response, "");
    /* The other addresses of the data set will have expired too. */
    return says_expired(&response) ? stk_flag_error(status, STK_UNAVAILABLE) : status;
}
