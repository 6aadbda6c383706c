/* Opens the store that a pipeline asks for. */
#include "base/alloc.h"
#include "base/arith.h"
#include "base/env.h"
#include "base/error.h"
#include "codecs/index/internal.h"
#include "kernels/checksum/content_hash.h"
#include "os/quota.h"

#include <stdio.h>
#include <strings.h>

enum { SHARE_OF_MEMORY = 8, SHARE_OF_ADDRESS_SPACE = 16 };

stk_index_key stk_index_key_of(const void *content, size_t size)
{
    uint64_t hash[2];

    stk_content_hash_for(stk_simd_level())(content, size, hash);
    return (stk_index_key){hash[0], hash[1]};
}

static const char *given_or(const char *given, const char *variable)
{
    const char *text = given ? given : stk_env_text(variable);

    return text ? text : "";
}

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words != NULL;
}

/* Gives 0 if the user has set none. */
static stk_status read_budget(int64_t bytes, size_t *budget)
{
    if (bytes < 0)
        return stk_fail(STK_ERROR_ARGUMENT, "jpeg_index_bytes must not be negative");
    if (bytes == 0)
        STK_TRY(stk_env_int("STOKER_JPEG_INDEX_BYTES", 1, INT64_MAX, &bytes));
    *budget = STK_MIN((size_t)bytes, STK_INDEX_MAX_BYTES);
    return STK_OK;
}

/* All of the budget is mapped at once, which counts against `ulimit -v` however little is used.
 * Ranks differ somewhat in the address space that they have left, and must still be able to share.
 */
static void set_budget(stk_index_store *store, size_t asked)
{
    const size_t addresses = (size_t)stk_free_address_space() / SHARE_OF_ADDRESS_SPACE;

    store->budget = asked;
    if (!asked) {
        const size_t memory = (size_t)stk_available_memory("") / SHARE_OF_MEMORY;
        store->budget = STK_MIN(STK_MIN(memory, addresses), STK_INDEX_MAX_BYTES);
    }
    store->max_size = STK_MAX(asked, 2 * addresses);
}

stk_status stk_index_open(const stk_options *options, stk_index_store **store)
{
    const char *where = given_or(options->jpeg_index, "STOKER_JPEG_INDEX");
    const char *group = given_or(options->jpeg_index_group, "STOKER_JPEG_INDEX_GROUP");
    size_t asked = 0;

    *store = NULL;
    if (is_one_of(where, STK_WORDS("off", "0", "false", "no")))
        return STK_OK;
    STK_TRY(read_budget(options->jpeg_index_bytes, &asked));
    STK_TRY(STK_NEW(*store, 1));
    set_budget(*store, asked);
    if (is_one_of(where, STK_WORDS("", "on", "1", "true", "yes"))) {
        stk_index_open_memory(*store, group, asked);
        return STK_OK;
    }

    const stk_status status = stk_index_open_file(*store, where);
    if (status != STK_OK) {
        stk_index_close(*store);
        *store = NULL;
    }
    return stk_error_prefix(status,
                            "%s: ", options->jpeg_index ? "jpeg_index" : "STOKER_JPEG_INDEX");
}

stk_status stk_index_open_block(stk_index_store **store, void *block, size_t size)
{
    STK_TRY(STK_NEW(*store, 1));
    (*store)->place = STK_JPEG_INDEX_PRIVATE;
    (*store)->header = block;
    (*store)->size = size;
    (*store)->budget = STK_MIN(size, STK_INDEX_MAX_BYTES);
    (*store)->mark = STK_INDEX_MARK;
    (*store)->writable = true;
    stk_index_init_header(*store);
    return STK_OK;
}

void stk_index_close(stk_index_store *store)
{
    if (store && store->path)
        stk_index_close_file(store);
    stk_free(store);
}

const char *stk_index_take_warning(stk_index_store *store)
{
    const char *problem = store ? atomic_load(&store->problem) : NULL;

    if (!problem || atomic_load(&store->warned) || atomic_exchange(&store->warned, true))
        return NULL;
    snprintf(store->warning, sizeof store->warning, "the JPEG index in %.400s %s",
             store->path ? store->path : "memory", problem);
    return store->warning;
}
