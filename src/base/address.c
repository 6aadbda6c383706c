#include "base/address.h"

#include "base/arith.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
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

bool stk_is_built_in_scheme(const char *scheme)
{
    return strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0 || strcmp(scheme, "s3") == 0;
}

size_t stk_folder_length(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);

    return slash ? (size_t)(slash + 1 - path) : 0;
}

const char *stk_find_query(const char *name)
{
    const bool has_queries = stk_scheme_length(name) && strncmp(name, "s3://", 5) != 0;

    return strchrnul(name, has_queries ? '?' : '\0');
}

bool stk_name_ends_with(const char *name, const char *ending)
{
    const size_t length = (size_t)(stk_find_query(name) - name), size = strlen(ending);

    return length >= size && memcmp(name + length - size, ending, size) == 0;
}

bool stk_is_web_address(const char *name)
{
    return strncmp(name, "http://", 7) == 0 || strncmp(name, "https://", 8) == 0;
}

static bool needs_escape(unsigned char c)
{
    return !(c < 0x80 && isalnum(c)) && !strchr("/-._~", c);
}

size_t stk_escaped_length(const char *path)
{
    size_t length = 0;

    for (; *path; path++)
        length += needs_escape((unsigned char)*path) ? 3 : 1;
    return length;
}

char *stk_escape_path(char *to, const char *path)
{
    for (; *path; path++)
        if (needs_escape((unsigned char)*path))
            to += snprintf(to, 4, "%%%02X", (unsigned char)*path);
        else
            *to++ = *path;
    *to = '\0';
    return to;
}

void stk_unescape_path(char *path)
{
    for (const char *from = path; (*path = *from); path++, from++)
        if (*from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            *path = (char)strtol((const char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        }
}

stk_status stk_refuse_address(const char *name)
{
    if (stk_scheme_length(name) == 0)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT,
                    "cannot write to \"%s\": addresses are only read, so give a local path", name);
}

/* The length of the "user:password@" that starts the host. In HTTP a lone name may be a token. */
static size_t login_length(const char *host, bool is_http)
{
    const char *at = memrchr(host, '@', strcspn(host, "/?\" \n"));
    const bool is_secret = at && (is_http || memchr(host, ':', (size_t)(at - host)));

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
    const char *host = name + scheme, *at = stk_find_query(name);
    host += login_length(host, strncmp(name, "http", 4) == 0);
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

/* Hiding. The text may have been cut, and an address in it may be mistyped. */

static void remove_text(char *begin, const char *end)
{
    memmove(begin, end, strlen(end) + 1);
}

static bool is_alphanumeric(char c)
{
    return (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

/* Where the address that has `at` in it ends at the latest: at a closing quote or a line's end. */
static char *find_end(char *at)
{
    while (*(at += strcspn(at, "\"\n")) == '"' && is_alphanumeric(at[1]))
        at++;
    return at;
}

/* A colon that starts no port starts a password, which has lost its "@" or has a "/" in it. */
static void hide_stray_login(char *host, bool is_http)
{
    const char *colon = host + strcspn(host, ":/?[\" \n");

    if (*colon != ':')
        return;
    const char *after_port = colon + 1 + strspn(colon + 1, "0123456789");
    if (!*after_port || strchr("/?{\" \n':,;.)", *after_port))
        return;
    const char *end = colon + strcspn(colon, "@\" \n");
    if (*end == '@' || is_http)
        remove_text(host, end + (*end == '@'));
}

/* Without quotes, a query ends at a blank, less the punctuation before that. */
static void hide_query(char *query, bool is_quoted)
{
    const char *end = find_end(query), *blank = strchrnul(query, ' ');

    if (!is_quoted) {
        end = STK_MIN(end, blank);
        while (strchr("':,;)", end[-1]))
            end--;
    }
    if (end > query + 1)
        remove_text(query, end);
}

void stk_hide_secrets(char *text)
{
    for (char *host = text; (host = strstr(host, "://"));) {
        const char *scheme = host;
        while (scheme > text && is_alphanumeric(scheme[-1]))
            scheme--;
        host += 3;
        const bool is_http = strncasecmp(scheme, "http", 4) == 0;
        remove_text(host, host + login_length(host, is_http));
        hide_stray_login(host, is_http);
        char *query = memchr(host, '?', (size_t)(find_end(host) - host));
        if (query && (strncmp(scheme, "s3://", 5) != 0 || is_of_signature(query + 1)))
            hide_query(query, scheme > text && scheme[-1] == '"');
    }
}

const char *stk_without_secrets(const char *name, char shown[PATH_MAX])
{
    if (!strstr(name, "://"))
        return name;
    *(char *)mempcpy(shown, name, strnlen(name, PATH_MAX - 1)) = '\0';
    stk_hide_secrets(shown);
    return shown;
}
