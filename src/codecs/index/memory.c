/* A store in System V shared memory. A segment that is marked for removal goes with its last user,
 * however that ends, yet Linux still lets others attach it. The mark takes its key away, so they
 * find it in the kernel's list. */
#include "base/alloc.h"
#include "base/arith.h"
#include "base/hash.h"
#include "codecs/index/internal.h"
#include "os/pages.h"
#include "os/quota.h"

#include <sys/shm.h>
#include <unistd.h>

enum {
    OWNER_ONLY = 0600,
    ATTEMPTS = 16,
    SIZE_STEP = 1 << 20,
    SMALL_PAGE_BYTES = 64 << 20,
};

typedef struct region {
    uint64_t identity; /* also the header's mark */
    stk_index_header *header;
    size_t size, max_size;
    stk_jpeg_index_place place;
    struct region *next;
} region;

/* Those that this process has attached. They are never detached, so the list needs no lock. */
static _Atomic(region *) regions;

/* A segment's size ends in bits of the identity, so that those of other programs are left alone. */
static size_t tagged_size(size_t least, uint64_t identity)
{
    return stk_align_up(least, SIZE_STEP) + identity % SIZE_STEP;
}

static bool is_ours(const struct shmid_ds *segment, uint64_t identity)
{
    return segment->shm_perm.uid == geteuid() && segment->shm_perm.cuid == geteuid() &&
           (segment->shm_perm.mode & 0777) == OWNER_ONLY && segment->shm_segsz >= SIZE_STEP &&
           segment->shm_segsz % SIZE_STEP == identity % SIZE_STEP;
}

static bool attach(region *to, int id)
{
    struct shmid_ds segment;

    if (shmctl(id, IPC_STAT, &segment) != 0 || !is_ours(&segment, to->identity) ||
        segment.shm_segsz > to->max_size)
        return false;
    void *start = shmat(id, NULL, 0);
    if ((intptr_t)start == -1)
        return false;
    to->header = start;
    to->size = segment.shm_segsz;
    return true;
}

/* Attaches the segment that others have settled on, if there is one. */
static bool join(region *to)
{
    struct shm_info totals;
    const int last = shmctl(0, SHM_INFO, (struct shmid_ds *)&totals);

    for (int i = 0; i <= last; i++) {
        struct shmid_ds segment;
        const int id = shmctl(i, SHM_STAT, &segment);
        if (id < 0 || !(segment.shm_perm.mode & SHM_DEST) || !attach(to, id))
            continue;
        if (atomic_load(&to->header->mark) == to->identity)
            return true;
        shmdt(to->header);
    }
    return false;
}

/* Processes that start together agree through the key. Only one segment has it at a time, and
 * gives it up only when it or an earlier one can be joined. So whoever holds that segment and then
 * finds none to join may settle on it. After a kill before that, the next takes it over. */
static bool share(region *to, size_t least)
{
    const key_t key = (key_t)(to->identity >> 33) | 1;
    region candidate = *to;
    const int made = shmget(key, tagged_size(least, to->identity),
                            IPC_CREAT | IPC_EXCL | SHM_NORESERVE | OWNER_ONLY);
    const int id = made >= 0 ? made : shmget(key, 0, 0);

    if (id < 0 || !attach(&candidate, id)) {
        if (made >= 0)
            shmctl(made, IPC_RMID, NULL);
        return join(to);
    }

    const bool joined = join(to);
    if (!joined) {
        *to = candidate;
        atomic_store(&to->header->mark, to->identity);
    }
    shmctl(id, IPC_RMID, NULL);
    if (joined)
        shmdt(candidate.header);
    return true;
}

static bool acquire(region *to, size_t least)
{
    to->place = STK_JPEG_INDEX_SHARED;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (share(to, least))
            return true;

    to->place = STK_JPEG_INDEX_PRIVATE;
    to->size = least;
    to->header = stk_map_pages(least, STK_PAGES_SHARED | STK_PAGES_SPARSE);
    if (!to->header)
        return false;
    atomic_store(&to->header->mark, to->identity);
    return true;
}

static const region *region_for(uint64_t identity, size_t least, size_t max_size)
{
    for (const region *known = atomic_load(&regions); known; known = known->next)
        if (known->identity == identity)
            return known;

    region *fresh = stk_calloc(1, sizeof *fresh);
    if (!fresh)
        return NULL;
    fresh->identity = identity;
    fresh->max_size = STK_MAX(max_size, tagged_size(least, identity));
    if (!acquire(fresh, least)) {
        stk_free(fresh);
        return NULL;
    }
    stk_omit_from_core_dumps(fresh->header, fresh->size);
    /* A small index is not to cost a huge page. */
    stk_use_huge_pages(fresh->header, STK_MIN(fresh->size, (size_t)SMALL_PAGE_BYTES), false);
    while (!atomic_compare_exchange_weak(&regions, &fresh->next, fresh)) {
    }
    return fresh;
}

static uint64_t identity_of(const char *group, size_t asked)
{
    const int64_t address_space = stk_max_address_space();
    uint64_t identity = stk_hash_text(STK_INDEX_MARK, group);

    identity = stk_hash_number(identity, geteuid());
    identity = stk_hash_number(identity, (int64_t)asked);
    /* The small default of a process under `ulimit -v` must not become that of all the others. */
    return asked || address_space == INT64_MAX ? identity
                                               : stk_hash_number(identity, address_space);
}

void stk_index_open_memory(stk_index_store *store, const char *group, size_t asked)
{
    const uint64_t identity = identity_of(group, asked);
    const region *found =
        region_for(identity, STK_MAX(store->budget, sizeof(stk_index_header)), store->max_size);

    if (!found) {
        stk_index_report(store, "could not be mapped; decoding goes on without it");
        return;
    }
    store->place = found->place;
    store->header = found->header;
    store->size = found->size;
    store->mark = identity;
    store->writable = true;
}
