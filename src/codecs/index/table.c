/* The entries. There are no locks: each change is prepared in private, and published by one atomic
 * write. Nothing that is read from the store is trusted. */
#include "base/arith.h"
#include "codecs/index/internal.h"

enum {
    WORD = sizeof(uint64_t),
    LENGTH_BITS = 24,
    MAX_LENGTH = (1 << LENGTH_BITS) - 1,
    MAX_DEPTH = (64 - STK_INDEX_ROOT_BITS) / STK_INDEX_CHILD_BITS,
};

#define GOLDEN UINT64_C(0x9E3779B97F4A7C15)
#define ONE_ENTRY (UINT64_C(1) << 32) /* in the counters of the header */

void stk_index_report(stk_index_store *store, const char *problem)
{
    const char *none = NULL;

    atomic_compare_exchange_strong(&store->problem, &none, problem);
}

static void report_damage(stk_index_store *store)
{
    stk_index_report(store, "is damaged in places; those entries are dropped");
}

/* Checksums. */

static uint64_t mix(uint64_t x)
{
    x *= UINT64_C(0xBF58476D1CE4E5B9);
    return (x ^ x >> 32) * UINT64_C(0x94D049BB133111EB);
}

/* The terms of a sum do not wait for each other, as the steps of a chained hash would. */
static uint64_t term(stk_index_key key, size_t i, uint64_t word)
{
    return mix(word ^ (key.low + i * GOLDEN));
}

static uint64_t seal_of(stk_index_key key, uint64_t sum, size_t length)
{
    return (mix(mix(sum ^ key.high) + length) & ~(uint64_t)MAX_LENGTH) | length;
}

/* The length of the prefix under `seal`, or 0 if it is not valid. `copy` may be NULL. */
static size_t read_prefix(const stk_index_entry *entry, uint64_t seal, stk_index_key key,
                          size_t capacity, uint64_t *copy)
{
    const size_t length = seal & MAX_LENGTH;
    uint64_t sum = 0;

    if (length > capacity)
        return 0;
    for (size_t i = 0; i < length; i++) {
        const uint64_t word = atomic_load_explicit(&entry->words[i], memory_order_relaxed);
        sum += term(key, i, word);
        if (copy)
            copy[i] = word;
    }
    return seal == seal_of(key, sum, length) ? length : 0;
}

/* Gives the seal. Whoever else writes to this entry writes the same words. */
static uint64_t write_prefix(stk_index_entry *entry, stk_index_key key, const uint64_t *words,
                             size_t length)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < length; i++) {
        sum += term(key, i, words[i]);
        atomic_store_explicit(&entry->words[i], words[i], memory_order_relaxed);
    }
    return seal_of(key, sum, length);
}

/* Space. */

static size_t bytes_in_use(uint64_t counters)
{
    return sizeof(stk_index_header) + (size_t)(uint32_t)counters * WORD;
}

static size_t entry_bytes(size_t capacity)
{
    return sizeof(stk_index_entry) + capacity * WORD;
}

static stk_index_entry *entry_at(const stk_index_store *store, uint32_t link)
{
    return (stk_index_entry *)((uint64_t *)store->header + link);
}

static size_t present_size(const stk_index_store *store)
{
    return store->path ? stk_index_file_size(store) : store->size;
}

/* Whether the header and all that it promises are there. A file grows before its counters do, so
 * one that seems short is measured once more. */
static bool is_complete(const stk_index_store *store, size_t size)
{
    if (size < sizeof(stk_index_header) || atomic_load(&store->header->mark) != store->mark)
        return false;
    const size_t used = bytes_in_use(atomic_load(&store->header->counters));
    return used <= size || used <= present_size(store);
}

bool stk_index_init_header(stk_index_store *store)
{
    const size_t size = present_size(store);
    uint64_t unmarked = 0;

    if (store->writable && size >= sizeof(stk_index_header))
        atomic_compare_exchange_strong(&store->header->mark, &unmarked, store->mark);
    return is_complete(store, size);
}

static bool is_usable(stk_index_store *store)
{
    if (!store->header)
        return false;
    if (is_complete(store, present_size(store)))
        return true;
    stk_index_report(store, "was cut short or overwritten; decoding goes on without it");
    return false;
}

/* Gives the link to new room, or 0. */
static uint32_t allocate(stk_index_store *store, size_t bytes)
{
    uint64_t counters = atomic_load(&store->header->counters);

    for (;;) {
        const size_t start = bytes_in_use(counters);
        if (start + bytes > STK_MIN(store->budget, store->size))
            return 0;
        if (store->path && !stk_index_grow_file(store, start, start + bytes))
            return 0;
        const uint64_t grown = counters + ONE_ENTRY + bytes / WORD;
        if (atomic_compare_exchange_weak(&store->header->counters, &counters, grown))
            return (uint32_t)(start / WORD);
    }
}

/* The trie. */

typedef struct {
    stk_index_entry *entry; /* the key's, if it has one */
    stk_index_link *link;   /* or else where it belongs; NULL if that is out of reach */
    uint32_t seen;          /* what the link held: 0, unless it is damaged */
} position;

static uint64_t tag_of(stk_index_key key, size_t capacity)
{
    return key.high ^ mix(capacity);
}

static position find(stk_index_store *store, stk_index_key key, size_t capacity)
{
    const uint64_t tag = tag_of(key, capacity);
    stk_index_link *link = &store->header->roots[key.low % STK_COUNT(store->header->roots)];
    uint64_t path = key.low >> STK_INDEX_ROOT_BITS;

    for (int depth = 0;; depth++, path >>= STK_INDEX_CHILD_BITS) {
        const uint32_t seen = atomic_load(link);
        if (seen == 0)
            return (position){.link = link};

        const size_t start = (size_t)seen * WORD;
        const size_t used = bytes_in_use(atomic_load(&store->header->counters));
        const size_t end = STK_MIN(used, store->size);
        if (depth == MAX_DEPTH || start < sizeof(stk_index_header) ||
            start + entry_bytes(0) > used) {
            report_damage(store);
            return (position){.link = link, .seen = seen};
        }
        if (start + entry_bytes(0) > end) /* a process with a greater budget wrote it */
            return (position){0};

        stk_index_entry *entry = entry_at(store, seen);
        if (atomic_load(&entry->tag) == tag)
            return (position){.entry = start + entry_bytes(capacity) <= end ? entry : NULL};
        link = &entry->children[path % STK_COUNT(entry->children)];
    }
}

size_t stk_index_get(stk_index_store *store, stk_index_key key, uint64_t *words, size_t capacity)
{
    if (capacity > MAX_LENGTH || !is_usable(store))
        return 0;
    const stk_index_entry *entry = find(store, key, capacity).entry;
    if (!entry)
        return 0;
    const size_t length = read_prefix(entry, atomic_load(&entry->seal), key, capacity, words);
    if (length == 0)
        report_damage(store);
    return length;
}

static void extend(stk_index_entry *entry, stk_index_key key, const uint64_t *words, size_t count,
                   size_t capacity)
{
    uint64_t seal = atomic_load(&entry->seal);

    do {
        if ((seal & MAX_LENGTH) >= count && read_prefix(entry, seal, key, capacity, NULL) > 0)
            return;
    } while (!atomic_compare_exchange_strong(&entry->seal, &seal,
                                             write_prefix(entry, key, words, count)));
}

/* Gives the link to an entry that nothing leads to yet, or 0. */
static uint32_t make_entry(stk_index_store *store, stk_index_key key, const uint64_t *words,
                           size_t count, size_t capacity)
{
    const uint32_t link = allocate(store, entry_bytes(capacity));
    if (link == 0)
        return 0;

    stk_index_entry *entry = entry_at(store, link);
    atomic_store_explicit(&entry->tag, tag_of(key, capacity), memory_order_relaxed);
    for (size_t i = 0; i < STK_COUNT(entry->children); i++)
        atomic_store_explicit(&entry->children[i], 0, memory_order_relaxed);
    atomic_store_explicit(&entry->seal, write_prefix(entry, key, words, count),
                          memory_order_relaxed);
    return link;
}

void stk_index_put(stk_index_store *store, stk_index_key key, const uint64_t *words, size_t count,
                   size_t capacity)
{
    if (count == 0 || count > capacity || capacity > MAX_LENGTH || !store->writable ||
        !is_usable(store))
        return;

    uint32_t made = 0;
    /* Each race that is lost leaves the key's place one level deeper. */
    for (int attempt = 0; attempt < MAX_DEPTH; attempt++) {
        position at = find(store, key, capacity);
        if (at.entry)
            extend(at.entry, key, words, count, capacity);
        if (at.link && made == 0)
            made = make_entry(store, key, words, count, capacity);
        if (!at.link || made == 0)
            break;
        if (atomic_compare_exchange_strong(at.link, &at.seen, made))
            return;
    }
    if (made) /* Another thread has added the key first. The room is lost, but is no entry. */
        atomic_fetch_sub(&store->header->counters, ONE_ENTRY);
}

stk_jpeg_index_info stk_index_describe(stk_index_store *store)
{
    stk_jpeg_index_info info = {.size = sizeof info};

    if (!store || !is_usable(store))
        return info;
    const uint64_t counters = atomic_load(&store->header->counters);
    info.place = store->place;
    info.entries = (int64_t)(counters >> 32);
    info.bytes = (int64_t)bytes_in_use(counters);
    info.budget = (int64_t)STK_MIN(store->budget, store->size);
    return info;
}
