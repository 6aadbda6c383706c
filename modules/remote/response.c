#include "response.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

void clear_response(http_response *response)
{
    *response = (http_response){.length = -1, .first = -1, .last = -1, .total = -1};
}

/* Reads digits and then `end`, and moves past both. -1 if they are not there. */
static int64_t read_number(const char **at, char end)
{
    const size_t digits = strspn(*at, "0123456789");

    if (digits == 0 || digits > 18 || (*at)[digits] != end)
        return -1;
    const int64_t number = strtoll(*at, NULL, 10);
    *at += digits + 1;
    return number;
}

static void read_content_range(http_response *response, const char *value)
{
    if (strncasecmp(value, "bytes", 5) != 0)
        return;
    value += 5 + strspn(value + 5, " =");
    if ((response->first = read_number(&value, '-')) >= 0 &&
        (response->last = read_number(&value, '/')) >= 0)
        response->total = read_number(&value, '\0');
}

static double read_retry_after(const char *value)
{
    const int64_t seconds = read_number(&value, '\0');

    if (seconds >= 0)
        return (double)seconds;
    const time_t date = curl_getdate(value, NULL), now = time(NULL);
    return date > now ? difftime(date, now) : 0;
}

void read_header(http_response *response, char *line)
{
    char *value = strchr(line, ':');

    if (!value)
        return;
    *value++ = '\0';
    value += strspn(value, " \t");
    for (size_t end = strlen(value); end > 0 && strchr(" \t\r\n", value[end - 1]); end--)
        value[end - 1] = '\0';

    if (strcasecmp(line, "Content-Range") == 0)
        read_content_range(response, value);
    else if (strcasecmp(line, "ETag") == 0) /* A proxy may weaken it in only some replies. */
        response->etag = hash_text(0, value + (starts_with(value, "W/") ? 2 : 0));
    else if (strcasecmp(line, "Last-Modified") == 0)
        response->modified = hash_text(1, value);
    else if (strcasecmp(line, "Retry-After") == 0)
        response->retry_after = read_retry_after(value);
    else if (strcasecmp(line, "x-amz-bucket-region") == 0)
        copy_text(response->region, sizeof response->region, value);
}

bool is_success(const http_response *response)
{
    return response->status / 100 == 2;
}

bool says_expired(const http_response *response)
{
    return strstr(response->code, "Expired") || strstr(response->message, "expired") ||
           strcmp(response->code, "TokenRefreshRequired") == 0;
}

static bool is_transient(const http_response *response)
{
    static const int statuses[] = {408, 429, 500, 502, 503, 504};

    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        if (response->status == statuses[i])
            return true;
    return strcmp(response->code, "SlowDown") == 0 || strcmp(response->code, "RequestTimeout") == 0;
}

static const char *verb_of(const stk_request *request)
{
    return request->kind == STK_REQUEST_LIST ? "list" : "read";
}

stk_status fail_request(const stk_request *request, unsigned flags, const char *format, ...)
{
    char cause[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    stk_fail(STK_ERROR_IO, "cannot %s \"%s\": %s", verb_of(request), request->name, cause);
    return stk_flag_error(STK_ERROR_IO, flags);
}

/* A message may quote the request. Keys, tokens and signatures are long words, or have "=". */
static void add_message(text *to, const char *message)
{
    for (const char *word = message; *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " \r\n");
        const bool names_a_right = starts_with(word, "arn:") || starts_with(word, "s3:");
        if (length == 0)
            break;
        if (memchr(word, '=', length) || (length >= 20 && !names_a_right))
            text_printf(to, " ...");
        else
            text_printf(to, " %.*s", (int)length, word);
        word += length;
    }
}

stk_status fail_with_response(stk_request *request, const http_response *response,
                              const char *advice)
{
    text cause;

    text_clear(&cause);
    text_printf(&cause, "HTTP status %d", response->status);
    if (*response->code) {
        text_printf(&cause, " (%s%s", response->code, *response->message ? ":" : "");
        add_message(&cause, response->message);
        text_printf(&cause, ")");
    }
    text_printf(&cause, "%s", advice);

    if (is_transient(response)) {
        request->retry_after = response->retry_after;
        return fail_request(request, STK_RETRYABLE, "%s", cause.at);
    }
    if (response->status == 401 || response->status == 403) {
        errno = EACCES;
        return stk_fail_errno("cannot %s \"%s\": %s", verb_of(request), request->name, cause.at);
    }
    if (response->status == 404 || response->status == 410)
        return fail_request(request, STK_NOT_FOUND, "not found: %s", cause.at);
    return fail_request(request, 0, "%s", cause.at);
}
