#include "sigv4.h"

#include "url.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define EMPTY_PAYLOAD "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum { DIGEST_SIZE = crypto_hash_sha256_BYTES, HEX_SIZE = 2 * DIGEST_SIZE + 1 };

typedef struct {
    const stk_s3_credentials *credentials;
    const char *region;
    char date[sizeof "20130524"], time[sizeof "20130524T000000Z"];
    char scope[sizeof "20130524//s3/aws4_request" + REGION_SIZE];
    const char *header_names;
    text headers; /* a line for each, in order */
} signer;

static void hmac(uint8_t digest[DIGEST_SIZE], const void *key, size_t key_size, const char *message)
{
    crypto_auth_hmacsha256_state state;

    crypto_auth_hmacsha256_init(&state, key, key_size);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)message, strlen(message));
    crypto_auth_hmacsha256_final(&state, digest);
}

static void hash_part(crypto_hash_sha256_state *state, const char *part, size_t length)
{
    crypto_hash_sha256_update(state, (const uint8_t *)part, length);
    crypto_hash_sha256_update(state, (const uint8_t *)"\n", 1);
}

static void hash_canonical_request(const signer *s, const url_parts *url, char hex[HEX_SIZE])
{
    const char *query = url->query + (*url->query == '?');
    crypto_hash_sha256_state state;
    uint8_t digest[DIGEST_SIZE];

    crypto_hash_sha256_init(&state);
    hash_part(&state, "GET", 3);
    hash_part(&state, url->path, (size_t)(url->query - url->path));
    hash_part(&state, query, strlen(query));
    hash_part(&state, s->headers.at, s->headers.length);
    hash_part(&state, s->header_names, strlen(s->header_names));
    crypto_hash_sha256_update(&state, (const uint8_t *)EMPTY_PAYLOAD, strlen(EMPTY_PAYLOAD));
    crypto_hash_sha256_final(&state, digest);
    sodium_bin2hex(hex, HEX_SIZE, digest, sizeof digest);
}

static void compute_signature(const signer *s, const url_parts *url, char hex[HEX_SIZE])
{
    char secret[sizeof "AWS4" + sizeof s->credentials->secret_access_key], to_sign[256];
    uint8_t key[DIGEST_SIZE];

    hash_canonical_request(s, url, hex);
    snprintf(to_sign, sizeof to_sign, "AWS4-HMAC-SHA256\n%s\n%s\n%s", s->time, s->scope, hex);
    snprintf(secret, sizeof secret, "AWS4%s", s->credentials->secret_access_key);
    hmac(key, secret, strlen(secret), s->date);
    hmac(key, key, sizeof key, s->region);
    hmac(key, key, sizeof key, "s3");
    hmac(key, key, sizeof key, "aws4_request");
    hmac(key, key, sizeof key, to_sign);
    sodium_bin2hex(hex, HEX_SIZE, key, sizeof key);
}

static void start_signer(signer *s, const aws_settings *aws, const url_parts *url, time_t now)
{
    const char *token = aws->credentials.session_token;
    struct tm utc;

    s->credentials = &aws->credentials;
    s->region = aws->region;
    gmtime_r(&now, &utc);
    strftime(s->date, sizeof s->date, "%Y%m%d", &utc);
    strftime(s->time, sizeof s->time, "%Y%m%dT%H%M%SZ", &utc);
    snprintf(s->scope, sizeof s->scope, "%s/%s/s3/aws4_request", s->date, s->region);

    s->header_names = *token ? "host;x-amz-content-sha256;x-amz-date;x-amz-security-token"
                             : "host;x-amz-content-sha256;x-amz-date";
    text_clear(&s->headers);
    text_printf(&s->headers, "host:%.*s\nx-amz-content-sha256:" EMPTY_PAYLOAD "\nx-amz-date:%s\n",
                (int)(url->path - url->host), url->host, s->time);
    if (*token)
        text_printf(&s->headers, "x-amz-security-token:%s\n", token);
}

stk_status sign_get(const aws_settings *aws, const char *url, time_t now, header_adder *add,
                    void *context)
{
    const url_parts parts = split_url(url);
    char signature[HEX_SIZE], authorization[1024], *rest = NULL;
    signer s;

    start_signer(&s, aws, &parts, now);
    compute_signature(&s, &parts, signature);
    for (char *at = s.headers.at, *line = NULL; (line = strtok_r(at, "\n", &rest)); at = NULL)
        STK_TRY(add(context, line));
    snprintf(authorization, sizeof authorization,
             "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
             aws->credentials.access_key_id, s.scope, s.header_names, signature);
    return add(context, authorization);
}
