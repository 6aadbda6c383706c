/* What the tests of the JPEG index's store share. */
#ifndef STK_TESTS_INDEX_STORES_H
#define STK_TESTS_INDEX_STORES_H

#include "children.h"
#include "codecs/index/internal.h"
#include "temp_folder.h"

enum { CAPACITY = 24, ENTRY = sizeof(stk_index_entry) + CAPACITY * 8 };

/* Each test has a folder and a group of its own, and a budget in the environment. */
int set_up_index(void **state);
#define WITH_INDEX(name) cmocka_unit_test_setup_teardown(name, set_up_index, remove_temp_folder)

extern char index_file[128]; /* in that folder */

stk_index_store *open_store(void);        /* as the environment says */
stk_index_store *open_folder_store(void); /* having set STOKER_JPEG_INDEX to the folder */

/* Entry number `n` has a key and words that follow from `n`. */
stk_index_key key_of(uint64_t n);
void put_entry(stk_index_store *store, uint64_t n, size_t count);
void put_entries(stk_index_store *store, uint64_t first, uint64_t end);
/* Aborts on a wrong word, since other threads and processes cannot use cmocka. */
size_t get_entry(stk_index_store *store, uint64_t n);
uint64_t count_found(stk_index_store *store, uint64_t end);

bool warns_once(stk_index_store *store, const char *words);

typedef struct mapped_store {
    uint64_t mark;
    size_t size;
} mapped_store;

/* Kills a process that long after it has added ten entries. Gives what it had mapped. */
mapped_store kill_a_writer(int microseconds);

#endif
