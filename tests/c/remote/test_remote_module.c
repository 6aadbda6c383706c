/* The module under the sanitizers, on many threads and with its allocations failing. What it does
 * with each kind of reply is tested in tests/remote. */
#include "testing.h"

#include "base/arith.h"
#include "remote/s3_call.h"
#include "remote/services.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/stoker.h>
#include <unistd.h>

static _Thread_local int calls_until_failure; /* 0 for none */

#define WRAP(name, parameters, ...)                                                                \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return calls_until_failure > 0 && --calls_until_failure == 0 ? NULL                        \
                                                                     : __real_##name(__VA_ARGS__); \
    }
/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
WRAP(malloc, (size_t bytes), bytes)
WRAP(realloc, (void *old, size_t bytes), old, bytes)
WRAP(curl_slist_append, (void *list, const char *line), list, line)
WRAP(XML_ParserCreate, (const char *encoding), encoding)
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

/* A server that closes the connection after each reply. */

static int listener;
static pthread_t server;
static char endpoint[64], moved[128];

static const char *reply_to(const char *request)
{
    if (strstr(request, "list-type=2"))
        return "200 OK\r\n\r\n<ListBucketResult><Contents><Key>f/a+b</Key></Contents>"
               "<EncodingType>url</EncodingType></ListBucketResult>";
    if (starts_with(request, "GET /moved "))
        return "302 Found\r\nLocation: /whole\r\n\r\n";
    if (starts_with(request, "GET /whole "))
        return "200 OK\r\n\r\nwhole";
    if (!strstr(request, "Credential=from-source/"))
        return "403 Forbidden\r\n\r\n<Error><Code>AccessDenied</Code></Error>";
    return "206 Partial Content\r\nContent-Range: bytes 0-3/9\r\n\r\npart";
}

static void *serve(void *unused)
{
    for (int client = 0; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        char request[4096] = "", reply[512];
        for (ssize_t length = 0, more = 1; more > 0 && !strstr(request, "\r\n\r\n"); length += more)
            more = read(client, request + length, sizeof request - 1 - (size_t)length);
        snprintf(reply, sizeof reply, "HTTP/1.1 %s", reply_to(request));
        send(client, reply, strlen(reply), MSG_NOSIGNAL);
    }
    return unused;
}

static stk_status give_credentials(void *context, bool after_refusal, stk_s3_credentials *given)
{
    (void)context, (void)after_refusal;
    strcpy(given->access_key_id, "from-source");
    strcpy(given->secret_access_key, "secret");
    return STK_OK;
}

static int start_server(void **state)
{
    static const stk_s3_credential_source source = {.size = sizeof source, .get = give_credentials};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    (void)state;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 64) ||
        getsockname(listener, (struct sockaddr *)&address, &size))
        return -1;
    snprintf(endpoint, sizeof endpoint, "http://127.0.0.1:%d", ntohs(address.sin_port));
    snprintf(moved, sizeof moved, "%s/moved", endpoint);
    clearenv();
    setenv("HOME", "/dev/null", 1);
    setenv("AWS_ENDPOINT_URL", endpoint, 1);
    stk_set_s3_credential_source(&source);
    return pthread_create(&server, NULL, serve, NULL);
}

static int stop_server(void **state)
{
    (void)state;
    shutdown(listener, SHUT_RDWR);
    return pthread_join(server, NULL) || close(listener);
}

/* Requests. */

typedef struct {
    stk_request request;
    char got[32];
} recording;

static stk_status begin(stk_request *request, const stk_file_info *info, bool ignores_range)
{
    (void)request, (void)info, (void)ignores_range;
    return STK_OK;
}

static stk_status receive(stk_request *request, const void *data, size_t bytes)
{
    char *got = ((recording *)request)->got;

    memcpy(got + strlen(got), data, bytes);
    return STK_OK;
}

static stk_status visit(stk_request *request, const char *name, stk_file_kind kind)
{
    (void)kind;
    return receive(request, name, strlen(name));
}

static stk_status go_on(stk_request *request)
{
    (void)request;
    return STK_OK;
}

static const struct {
    stk_request_kind kind;
    const char *name, *expected;
} cases[] = {
    {STK_REQUEST_READ, moved, "whole"},
    {STK_REQUEST_READ, "s3://b/key", "part"},
    {STK_REQUEST_LIST, "s3://b/f", "a b"},
};

static stk_status run_case(size_t i)
{
    recording r = {.request = {.size = sizeof(stk_request),
                               .kind = cases[i].kind,
                               .name = cases[i].name,
                               .bytes = 4,
                               .begin = begin,
                               .receive = receive,
                               .visit = visit,
                               .poll = go_on}};

    STK_TRY((cases[i].name == moved ? request_http : request_s3)(NULL, &r.request));
    return strcmp(r.got, cases[i].expected) ? stk_fail(STK_ERROR_DATA, "got %s", r.got) : STK_OK;
}

static void *run_cases(void *failures)
{
    for (size_t i = 0; i < 30; i++)
        *(atomic_int *)failures += run_case(i % STK_COUNT(cases)) != STK_OK;
    return NULL;
}

TEST(any_allocation_may_fail)
{
    char credentials[] = "/tmp/stoker-credentials-XXXXXX";
    const int file = mkstemp(credentials);

    dprintf(file, "[default]\ns3 =\n  addressing_style = path\n");
    close(file);
    setenv("AWS_SHARED_CREDENTIALS_FILE", credentials, 1);
    for (size_t i = 0; i < STK_COUNT(cases); i++) {
        int failures = 0;
        for (int call = 1, left = 0; left == 0; call++) {
            char region[32]; /* so that the settings are read anew */
            snprintf(region, sizeof region, "region-%zu-%d", i, call);
            setenv("AWS_REGION", region, 1);
            calls_until_failure = call;
            const stk_status status = run_case(i);
            left = calls_until_failure;
            calls_until_failure = 0;
            assert_true(status == STK_OK || (status == STK_ERROR_MEMORY && left == 0));
            failures += status != STK_OK;
        }
        assert_true(failures >= 3);
    }
    unlink(credentials);
}

TEST(threads_share_the_clients_and_the_memos)
{
    pthread_t threads[16];
    atomic_int failures = 0;

    for (size_t i = 0; i < STK_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_cases, &failures), 0);
    for (size_t i = 0; i < STK_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
}

TEST(a_bucket_is_in_the_host_where_it_can_be)
{
    static const char *const urls[][4] = {
        {"", "eu-west-1", "my-data", "https://my-data.s3.eu-west-1.amazonaws.com"},
        {"", "us-east-1", "my.data", "https://s3.us-east-1.amazonaws.com/my.data"},
        {"", "us-east-1", "Old_Name", "https://s3.us-east-1.amazonaws.com/Old_Name"},
        {"", "cn-north-1", "data", "https://data.s3.cn-north-1.amazonaws.com.cn"},
        {"http://store.test:9000", "auto", "data", "http://data.store.test:9000"},
    };

    for (size_t i = 0; i < STK_COUNT(urls); i++) {
        aws_settings aws = {.puts_bucket_in_host = true};
        text url = {0};
        strcpy(aws.endpoint, urls[i][0]);
        strcpy(aws.region, urls[i][1]);
        add_bucket_url(&url, &aws, urls[i][2]);
        assert_string_equal(url.at, urls[i][3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(threads_share_the_clients_and_the_memos),
        cmocka_unit_test(a_bucket_is_in_the_host_where_it_can_be),
    };
    return cmocka_run_group_tests(tests, start_server, stop_server);
}
