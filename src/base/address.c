#include "base/address.h"

#include "base/arith.h"

#include <string.h>
#include <strings.h>

#define SCHEME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789+.-"

size_t stk_scheme_length(const char *name)
{
    const size_t length = strspn(name, SCHEME_LETTERS);

    return length > 0 && length < STK_SCHEME_SIZE && strncmp(name + length, "://", 3) == 0
               ? length + 3
               : 0;
}

bool stk_get_scheme(const char *name, char scheme[STK_SCHEME_SIZE])
{
    const size_t length = stk_scheme_length(name);

    *(char *)mempcpy(scheme, name, length ? length - 3 : 0) = '\0';
    return length > 0;
}

const char *stk_find_query(const char *name)
{
    const bool has_queries = stk_scheme_length(name) && strncmp(name, "s3://", 5) != 0;

    return strchrnul(name, has_queries ? '?' : '\0');
}

/* The length of the "user:password@" that starts the host. */
static size_t login_length(const char *name)
{
    const char *host = name + stk_scheme_length(name);
    const char *at = memrchr(host, '@', strcspn(host, "/?\" "));
    const bool is_secret =
        at && (!strncmp(name, "http", 4) || memchr(host, ':', (size_t)(at - host)));

    return is_secret ? (size_t)(at + 1 - host) : 0;
}

/* Of S3, Google Cloud Storage, CloudFront and Azure. */
static bool is_of_signature(const char *parameter)
{
    static const char *const starts[] = {"x-amz-",
                                         "x-goog-",
                                         "awsaccesskeyid=",
                                         "googleaccessid=",
                                         "signature=",
                                         "expires=",
                                         "policy=",
                                         "key-pair-id=",
                                         "sig=",
                                         "se=",
                                         "st=",
                                         "sv=",
                                         "sp=",
                                         "spr=",
                                         "sr=",
                                         "skt=",
                                         "ske=",
                                         "token=",
                                         "access_token="};

    for (size_t i = 0; i < STK_COUNT(starts); i++)
        if (strncasecmp(parameter, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

const char *stk_address_identity(const char *name, char identity[PATH_MAX])
{
    const size_t scheme = stk_scheme_length(name);

    if (scheme == 0 || strlen(name) >= PATH_MAX)
        return name;
    const char *host = name + scheme + login_length(name), *at = stk_find_query(name);
    char *to = mempcpy(mempcpy(identity, name, scheme), host, (size_t)(at - host));
    for (char separator = '?'; *at; at += 1 + strcspn(at + 1, "&"))
        if (!is_of_signature(at + 1)) {
            *to++ = separator;
            to = mempcpy(to, at + 1, strcspn(at + 1, "&"));
            separator = '&';
        }
    *to = '\0';
    return identity;
}

static void remove_text(char *at, size_t length)
{
    memmove(at, at + length, strlen(at + length) + 1);
}

/* An address ends at a quote or a line's end. Its path may have blanks, but its query has none. */
static void hide_in_address(char *address)
{
    remove_text(address + stk_scheme_length(address), login_length(address));
    char *query = address + (stk_find_query(address) - address);
    if (query < address + strcspn(address, "\"\n"))
        remove_text(query, strcspn(query, "\" \n"));
}

void stk_hide_secrets(char *text)
{
    for (char *at = text; (at = strstr(at, "://")); at += 3) {
        char *start = at;
        while (start > text && strchr(SCHEME_LETTERS, start[-1]) &&
               at - start < STK_SCHEME_SIZE - 1)
            start--;
        if (start < at)
            hide_in_address(start);
    }
}
