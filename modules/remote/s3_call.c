#include "s3_call.h"

#include "memo.h"
#include "url.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

static memo bucket_regions, credentials_that_worked, variables_that_worked;

static uint64_t bucket_key(const s3_call *call)
{
    return hash_text(hash_text(0, call->aws.endpoint), call->bucket);
}

static uint64_t variables_key(const s3_call *call)
{
    return hash_text(call->aws.variables, call->bucket);
}

static uint64_t credentials_key(const s3_call *call)
{
    return hash_credentials(&call->aws.credentials) ^ variables_key(call);
}

static bool is_in_mid_run(const s3_call *call)
{
    return memo_has(&variables_that_worked, variables_key(call));
}

static stk_status load_settings(s3_call *call, bool after_refusal)
{
    const stk_status status = load_aws_settings(after_refusal, &call->aws);

    if (status == STK_OK) {
        memo_get(&bucket_regions, bucket_key(call), call->aws.region);
        return STK_OK;
    }
    if (status == STK_ERROR_MEMORY)
        return status;
    /* All other samples would fail alike. In mid-run, a file may be half rewritten. */
    const stk_error *error = stk_last_error_info();
    const bool may_pass = (error->flags & STK_RETRYABLE) || is_in_mid_run(call);
    return fail_request(call->request, may_pass ? STK_RETRYABLE : STK_UNAVAILABLE, "%s",
                        error->cause);
}

stk_status start_s3_call(s3_call *call, stk_request *request)
{
    const char *bucket = request->name + strlen("s3://");
    const size_t length = strspn(bucket, HOST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._:");

    if (length == 0 || length >= sizeof call->bucket || (bucket[length] && bucket[length] != '/') ||
        *bucket == '.')
        return fail_request(request, 0, "a bucket's name must follow \"s3://\"");
    call->request = request;
    *(char *)mempcpy(call->bucket, bucket, length) = '\0';
    call->key = bucket + length + (bucket[length] == '/');
    return load_settings(call, false);
}

void add_bucket_url(text *url, const aws_settings *aws, const char *bucket)
{
    const char *endpoint = aws->endpoint;
    char amazon[128];

    if (!*endpoint) {
        snprintf(amazon, sizeof amazon, "https://s3.%s.amazonaws.com%s", aws->region,
                 starts_with(aws->region, "cn-") ? ".cn" : "");
        endpoint = amazon;
    }
    /* With a dot in the name, the host would not match the certificate's wildcard. */
    if (aws->puts_bucket_in_host && !bucket[strspn(bucket, HOST_LETTERS)]) {
        const char *host = split_url(endpoint).host;
        text_printf(url, "%.*s%s.%s", (int)(host - endpoint), endpoint, bucket, host);
    } else {
        text_printf(url, "%s/", endpoint);
        text_encode(url, bucket, strlen(bucket), "");
    }
}

static bool is_refusal(const http_response *response)
{
    return response->status == 401 || response->status == 403 ||
           (response->status == 400 && (says_expired(response) || strstr(response->code, "Token")));
}

static bool switch_region(s3_call *call, const http_response *response)
{
    if (response->status < 300 || response->status > 403 || !is_region(response->region) ||
        strcmp(response->region, call->aws.region) == 0)
        return false;
    strcpy(call->aws.region, response->region);
    memo_put(&bucket_regions, bucket_key(call), call->aws.region, REGION_SIZE, INFINITY);
    return true;
}

static stk_status send_once(const s3_call *call, const text *target, s3_sender *send,
                            body_sink *sink, http_response *response)
{
    text url;

    text_clear(&url);
    add_bucket_url(&url, &call->aws, call->bucket);
    /* A path cannot be empty. */
    text_printf(&url, "%s%s", *split_url(url.at).path || *target->at == '/' ? "" : "/", target->at);
    if (url.overflows || target->overflows)
        return fail_request(call->request, 0, "the key is too long");
    return send((http_get){.request = call->request,
                           .url = url.at,
                           .aws = &call->aws,
                           .is_signed = *call->aws.credentials.access_key_id,
                           .sink = sink},
                response);
}

stk_status send_to_s3(s3_call *call, const text *target, s3_sender *send, body_sink *sink,
                      http_response *response)
{
    for (bool has_moved = false, has_renewed = false;;) {
        const uint64_t credentials = hash_credentials(&call->aws.credentials);
        STK_TRY(send_once(call, target, send, sink, response));
        if (is_success(response)) {
            memo_add(&credentials_that_worked, credentials_key(call));
            memo_add(&variables_that_worked, variables_key(call));
        }
        if (!has_moved && (has_moved = switch_region(call, response)))
            continue;
        if (has_renewed || !is_refusal(response))
            return STK_OK;
        has_renewed = true;
        STK_TRY(load_settings(call, true));
        if (hash_credentials(&call->aws.credentials) == credentials)
            return STK_OK;
    }
}

static bool quotes(const char *message, const char *secret)
{
    return *secret && strstr(message, secret);
}

stk_status fail_s3_call(const s3_call *call, const http_response *response)
{
    const stk_s3_credentials *credentials = &call->aws.credentials;
    const bool is_signed = *credentials->access_key_id;
    const bool has_expired = is_signed && is_refusal(response) && says_expired(response);
    http_response shown = *response;
    char advice[256] = "";

    if (quotes(shown.message, credentials->session_token) ||
        quotes(shown.message, credentials->secret_access_key))
        shown.message[0] = '\0';
    if (is_refusal(response))
        snprintf(advice, sizeof advice,
                 has_expired ? "; the credentials from %s have expired"
                 : is_signed ? "; the credentials are from %s"
                             : "; the request was anonymous, since %s",
                 call->aws.origin);
    const stk_status status = fail_with_response(call->request, &shown, advice);
    if (!is_refusal(response))
        return status;
    /* In mid-run, whatever renews them gets the time of the retries to do so. It may write a key,
     * its secret and its token one by one. MinIO forgets a key that has expired. */
    if (is_in_mid_run(call) && (has_expired || !strcmp(response->code, "InvalidAccessKeyId") ||
                                !memo_has(&credentials_that_worked, credentials_key(call))))
        return stk_flag_error(status, STK_RETRYABLE);
    return has_expired ? stk_flag_error(status, STK_UNAVAILABLE) : status;
}
