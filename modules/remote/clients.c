/* The pool has no lock that fork() could leave held. */
#include "clients.h"

#include "text.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { POOL_SIZE = 160 };

static struct {
    _Atomic(http_client *) client;
    _Atomic uint64_t origin; /* only a hint, since the two do not change together */
} pool[POOL_SIZE];

static CURLcode start_result;

static void start_libcurl(void)
{
    start_result = curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void destroy_client(http_client *client)
{
    curl_easy_cleanup(client->easy);
    curl_multi_cleanup(client->multi);
    free(client);
}

static stk_status create_client(http_client **client)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_libcurl);
    if (start_result != CURLE_OK)
        return stk_fail(STK_ERROR_IO, "libcurl cannot start: %s", curl_easy_strerror(start_result));
    http_client *made = malloc(sizeof *made);
    if (!made)
        return fail_for_memory();
    *made = (http_client){curl_multi_init(), curl_easy_init(), getpid()};
    if (!made->multi || !made->easy) {
        destroy_client(made);
        return fail_for_memory();
    }
    /* One for a host, and one for where that redirects to. */
    curl_multi_setopt(made->multi, CURLMOPT_MAXCONNECTS, 2L);
    *client = made;
    return STK_OK;
}

/* A parent's clients are abandoned: closing one would end the parent's TLS session. */
static http_client *take_idle(uint64_t origin, bool of_any_origin)
{
    for (int i = 0; i < POOL_SIZE; i++) {
        if (!pool[i].client || (!of_any_origin && pool[i].origin != origin))
            continue;
        http_client *client = atomic_exchange(&pool[i].client, NULL);
        if (client && client->process == getpid())
            return client;
    }
    return NULL;
}

stk_status take_client(uint64_t origin, http_client **client)
{
    if ((*client = take_idle(origin, false)) || (*client = take_idle(origin, true)))
        return STK_OK;
    return create_client(client);
}

void return_client(uint64_t origin, http_client *client)
{
    curl_easy_reset(client->easy);
    for (int i = 0; i < POOL_SIZE; i++) {
        http_client *none = NULL;
        if (atomic_compare_exchange_strong(&pool[i].client, &none, client)) {
            pool[i].origin = origin;
            return;
        }
    }
    destroy_client(client);
}

void close_idle_clients(void *unused)
{
    (void)unused;
    for (http_client *client = NULL; (client = take_idle(0, true));)
        destroy_client(client);
}
