#include "storage/open_files.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stoker/op.h>
#include <sys/resource.h>
#include <unistd.h>

/* A slot is one word. From the top: the descriptor plus one, the file, and the number of users. */
enum { USER_BITS = 12, FILE_BITS = 20, MAX_USERS = (1 << USER_BITS) - 1 };

static int descriptor_in(uint64_t slot)
{
    return (int)(slot >> (FILE_BITS + USER_BITS)) - 1;
}

static size_t file_in(uint64_t slot)
{
    return slot >> USER_BITS & ((1 << FILE_BITS) - 1);
}

static int users_in(uint64_t slot)
{
    return (int)(slot & MAX_USERS);
}

size_t stk_descriptor_budget(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    return STK_CLAMP(limit.rlim_cur / 16, 1, STK_MAX_DESCRIPTORS);
}

/* Becomes a user of the slot, if it has that file. */
static bool join(atomic_uint_least64_t *slot, size_t number, int *descriptor)
{
    uint64_t seen = atomic_load(slot);

    while (seen && file_in(seen) == number && users_in(seen) < MAX_USERS)
        if (atomic_compare_exchange_weak(slot, &seen, seen + 1)) {
            *descriptor = descriptor_in(seen);
            return true;
        }
    return false;
}

/* Takes the slot over as its first user, if it has none. */
static bool occupy(atomic_uint_least64_t *slot, size_t number, int descriptor)
{
    const uint64_t own = (((uint64_t)descriptor + 1) << FILE_BITS | number) << USER_BITS | 1;
    uint64_t seen = atomic_load(slot);

    if (users_in(seen) > 0 || !atomic_compare_exchange_strong(slot, &seen, own))
        return false;
    if (seen)
        close(descriptor_in(seen));
    return true;
}

static stk_status open_unchanged(stk_file *file, const char *path, int64_t size)
{
    STK_TRY(stk_file_open(file, path));
    if (file->size == size)
        return STK_OK;
    stk_file_close(file);
    return stk_fail(STK_ERROR_DATA,
                    "\"%s\" has changed since the pipeline was built: it ends at offset %" PRId64
                    " instead of %" PRId64,
                    path, file->size, size);
}

stk_status stk_descriptors_read(stk_descriptors *kept, size_t number, const char *path,
                                int64_t size, int64_t offset, void *to, int64_t bytes)
{
    atomic_uint_least64_t *slot = &kept->slots[number % kept->count];
    stk_file file = {.path = path, .size = size};
    bool is_kept = join(slot, number, &file.descriptor);

    if (!is_kept) {
        STK_TRY(open_unchanged(&file, path, size));
        is_kept = occupy(slot, number, file.descriptor);
    }
    const stk_status status = stk_file_read(&file, offset, to, bytes);
    if (is_kept)
        atomic_fetch_sub(slot, 1);
    else
        stk_file_close(&file);
    return status;
}

void stk_descriptors_close(stk_descriptors *kept)
{
    for (size_t i = 0; i < kept->count; i++) {
        const uint64_t slot = atomic_exchange(&kept->slots[i], 0);
        if (slot)
            close(descriptor_in(slot));
    }
}
