/* A pool of libcurl's handles, so that a connection outlives the thread that opened it. */
#ifndef REMOTE_CLIENTS_H
#define REMOTE_CLIENTS_H

#include <curl/curl.h>
#include <stoker/types.h>
#include <sys/types.h>

/* For one transfer at a time. */
typedef struct {
    CURLM *multi; /* keeps the connections */
    CURL *easy;
    pid_t process;
} http_client;

/* It has no options set. One that last spoke to `origin` is preferred. */
stk_status take_client(uint64_t origin, http_client **client);
void return_client(uint64_t origin, http_client *client);
void close_idle_clients(void *unused);

#endif
