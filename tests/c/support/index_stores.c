#include "index_stores.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

char index_file[128];

int set_up_index(void **state)
{
    assert_int_equal(make_temp_folder(state), 0);
    snprintf(index_file, sizeof index_file, "%s/jpeg-index-v%d", temp_folder, STK_INDEX_VERSION);
    unsetenv("STOKER_JPEG_INDEX");
    setenv("STOKER_JPEG_INDEX_BYTES", "16000000", 1);
    return setenv("STOKER_JPEG_INDEX_GROUP", temp_folder, 1);
}

stk_index_key key_of(uint64_t n)
{
    return stk_index_key_of(&n, sizeof n);
}

static uint64_t word_of(uint64_t n, size_t i)
{
    return (n + 1) * UINT64_C(0x9E3779B97F4A7C15) + i;
}

void put_entry(stk_index_store *store, uint64_t n, size_t count)
{
    uint64_t words[CAPACITY];

    for (size_t i = 0; i < count; i++)
        words[i] = word_of(n, i);
    stk_index_put(store, key_of(n), words, count, CAPACITY);
}

size_t get_entry(stk_index_store *store, uint64_t n)
{
    uint64_t words[CAPACITY];
    const size_t count = stk_index_get(store, key_of(n), words, CAPACITY);

    for (size_t i = 0; i < count; i++)
        if (words[i] != word_of(n, i))
            abort();
    return count;
}

void put_entries(stk_index_store *store, uint64_t first, uint64_t end)
{
    for (uint64_t n = first; n < end; n++)
        put_entry(store, n, CAPACITY);
}

uint64_t count_found(stk_index_store *store, uint64_t end)
{
    uint64_t found = 0;

    for (uint64_t n = 0; n < end; n++)
        found += get_entry(store, n) == CAPACITY;
    return found;
}

stk_index_store *open_store(void)
{
    stk_index_store *store = NULL;

    assert_ok(stk_index_open(&(stk_options){0}, &store));
    return store;
}

stk_index_store *open_folder_store(void)
{
    setenv("STOKER_JPEG_INDEX", temp_folder, 1);
    return open_store();
}

bool warns_once(stk_index_store *store, const char *words)
{
    const char *warning = stk_index_take_warning(store);

    return warning && strstr(warning, words) && !stk_index_take_warning(store);
}

static mapped_store *written;

static bool write_until_killed(int unused __attribute__((unused)))
{
    stk_index_store *store = open_store();

    written->mark = store->mark;
    written->size = store->size;
    put_entries(store, 0, 10);
    raise(SIGSTOP);
    for (uint64_t n = 0; n < UINT32_MAX; n++)
        put_entry(store, n / CAPACITY, n % CAPACITY + 1);
    return false;
}

mapped_store kill_a_writer(int microseconds)
{
    if (!written)
        written = memory_for_children(sizeof *written);
    const pid_t child = spawn(write_until_killed, 0);

    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
    kill(child, SIGCONT);
    usleep(microseconds);
    kill(child, SIGKILL);
    assert_int_equal(WTERMSIG(status_of(child)), SIGKILL);
    return *written;
}
