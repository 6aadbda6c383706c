#include "redirects.h"

#include "aws_settings.h"
#include "memo.h"
#include "url.h"

#include <string.h>

enum { MAX_REDIRECTS = 10, SECONDS_REMEMBERED = 60 };

/* Where addresses have led. Hubs redirect each request to a store, and limit their rate. */
static memo targets;

static void aim_at(text *url, const char *location, const char *first_url)
{
    const url_parts first = split_url(first_url), next = split_url(location);
    const bool keeps_login =
        next.login == next.host && url_origin(location) == url_origin(first_url);
    text whole;

    text_clear(&whole);
    text_add(&whole, location, (size_t)(next.login - location));
    text_add(&whole, first.login, keeps_login ? (size_t)(first.host - first.login) : 0);
    text_add(&whole, next.login, strcspn(next.login, "#"));
    encode_url(url, whole.at);
    url->overflows |= whole.overflows;
}

static bool names_another_region(const http_get *get, const http_response *response)
{
    return get->aws && *response->region && strcmp(response->region, get->aws->region) != 0;
}

/* Leaves `target` empty if there was no redirect. */
static stk_status follow(const http_get *first, http_response *response, text *target)
{
    http_get get = *first;
    text location;

    text_clear(target);
    for (int redirects = 0;; redirects++) {
        STK_TRY(run_transfer(&get, response, &location));
        if (location.length == 0 || names_another_region(&get, response))
            return STK_OK;
        if (redirects == MAX_REDIRECTS)
            return fail_request(get.request, 0, "more than %d redirects", MAX_REDIRECTS);
        if (!is_http_url(location.at))
            return fail_request(get.request, 0, "it redirects to what is neither http nor https");
        aim_at(target, location.at, first->url);
        if (location.overflows || target->overflows)
            return fail_request(get.request, 0, "it redirects to too long an address");
        get.url = target->at;
        /* A query is taken for a signature, and S3 refuses a second one. */
        get.is_signed = first->is_signed && url_origin(get.url) == url_origin(first->url) &&
                        !*split_url(get.url).query;
    }
}

static bool has_object(const http_response *response)
{
    return is_success(response) || response->status == 416;
}

stk_status get_following_redirects(http_get get, http_response *response)
{
    const uint64_t key = hash_text(0, get.url);
    char known[TEXT_SIZE];
    text target;

    if (get.aws) /* Where S3 leads depends on the credentials too. */
        return follow(&get, response, &target);
    if (get.request->kind == STK_REQUEST_READ && memo_get(&targets, key, known)) {
        http_get shortcut = get;
        shortcut.url = known;
        const stk_status status = follow(&shortcut, response, &target);
        if (status == STK_OK && has_object(response))
            return STK_OK;
        memo_forget(&targets, key);
        if (status != STK_OK || response->status == 429 || response->status >= 500)
            return status;
    }
    STK_TRY(follow(&get, response, &target));
    if (target.length > 0 && has_object(response))
        memo_put(&targets, key, target.at, target.length + 1, SECONDS_REMEMBERED);
    else if (memo_has(&targets, key))
        memo_forget(&targets, key);
    return STK_OK;
}
