#include "url.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool is_http_url(const char *url)
{
    return strncasecmp(url, "http://", 7) == 0 || strncasecmp(url, "https://", 8) == 0;
}

url_parts split_url(const char *url)
{
    const char *login = strstr(url, "://") + 3, *path = login + strcspn(login, "/?");
    const char *at = memrchr(login, '@', (size_t)(path - login));

    return (url_parts){login, at ? at + 1 : login, path, strchrnul(path, '?')};
}

uint64_t url_origin(const char *url)
{
    const url_parts parts = split_url(url);
    text host;

    text_clear(&host);
    text_add(&host, parts.host, (size_t)(parts.path - parts.host));
    return hash_text((uint64_t)(parts.login - url), host.at);
}

/* "#" is a letter of the name, since a fragment would mean nothing here. */
void encode_url(text *url, const char *typed)
{
    const char *path = split_url(typed).path;

    text_clear(url);
    text_add(url, typed, (size_t)(path - typed));
    for (const char *at = path; *at; at++) {
        const bool is_escape =
            *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        text_encode(url, at, 1, is_escape ? "%" : "!$&'()*+,/:;=?@");
    }
}
