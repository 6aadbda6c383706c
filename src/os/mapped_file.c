#include "os/mapped_file.h"

#include "os/pages.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_MAPPINGS = 1024 };

/* A signal handler reads these, so there is no lock. `start` is set first and cleared last, and
 * `users` is set last. The rest is constant while there are users. */
typedef struct {
    _Atomic uintptr_t start;
    _Atomic size_t size;
    atomic_int users;
    atomic_bool is_zeroed; /* so it is no longer the file's */
    dev_t device;
    ino_t inode;
    bool writable;
} mapping;

static mapping mappings[MAX_MAPPINGS];

static struct sigaction previous;

static bool replace_with_zeros(uintptr_t address)
{
    for (int i = 0; i < MAX_MAPPINGS; i++) {
        const uintptr_t start = atomic_load(&mappings[i].start);
        const size_t size = atomic_load(&mappings[i].size);
        if (address - start >= size || start != atomic_load(&mappings[i].start))
            continue;
        atomic_store(&mappings[i].is_zeroed, true);
        /* The bare system call, since what wraps mmap() need not be safe in a handler. */
        return syscall(SYS_mmap, start, size, (long)(PROT_READ | PROT_WRITE),
                       (long)(MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE), -1L,
                       0L) != -1;
    }
    return false;
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
        sigaction(number, &previous, NULL);
        raise(number);
        return;
    }
    /* A one-shot handler counts on the fault's return to end the process. */
    if (previous.sa_flags & SA_RESETHAND)
        signal(number, SIG_DFL);
    if (previous.sa_flags & SA_SIGINFO)
        previous.sa_sigaction(number, info, context);
    else
        previous.sa_handler(number);
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    const int saved = errno;
    const bool is_fault = info->si_code > 0;

    if (!is_fault || !replace_with_zeros((uintptr_t)info->si_addr))
        pass_on(number, info, context);
    errno = saved;
}

static void install_handler(void)
{
    const struct sigaction action = {.sa_sigaction = on_bus_error,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};

    sigaction(SIGBUS, &action, &previous);
}

static void *start_of(mapping *slot)
{
    return (void *)atomic_load(&slot->start); /* NOLINT(performance-no-int-to-ptr) */
}

static bool retain_if_in_use(mapping *slot)
{
    int users = atomic_load(&slot->users);

    while (users > 0 && !atomic_compare_exchange_weak(&slot->users, &users, users + 1)) {
    }
    return users > 0;
}

static void release(mapping *slot)
{
    if (atomic_fetch_sub(&slot->users, 1) > 1)
        return;
    void *start = start_of(slot);
    const size_t size = atomic_exchange(&slot->size, 0);
    atomic_store(&slot->start, 0);
    munmap(start, size);
}

static void *share_mapping(const struct stat *file, size_t size, bool writable)
{
    for (mapping *slot = mappings; slot < mappings + MAX_MAPPINGS; slot++) {
        if (!retain_if_in_use(slot))
            continue;
        if (slot->device == file->st_dev && slot->inode == file->st_ino &&
            slot->writable == writable && atomic_load(&slot->size) >= size &&
            !atomic_load(&slot->is_zeroed))
            return start_of(slot);
        release(slot);
    }
    return NULL;
}

static bool add_mapping(void *start, const struct stat *file, size_t size, bool writable)
{
    for (mapping *slot = mappings; slot < mappings + MAX_MAPPINGS; slot++) {
        uintptr_t vacant = 0;
        if (!atomic_compare_exchange_strong(&slot->start, &vacant, (uintptr_t)start))
            continue;
        slot->device = file->st_dev;
        slot->inode = file->st_ino;
        slot->writable = writable;
        atomic_store(&slot->is_zeroed, false);
        atomic_store(&slot->size, size);
        atomic_store(&slot->users, 1);
        return true;
    }
    return false;
}

void *stk_map_file(int descriptor, size_t size, bool writable)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat file;

    pthread_once(&once, install_handler);
    if (fstat(descriptor, &file) != 0)
        return NULL;
    void *start = share_mapping(&file, size, writable);
    if (start)
        return start;

    start = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED)
        return NULL;
    stk_omit_from_core_dumps(start, size);
    if (add_mapping(start, &file, size, writable))
        return start;
    munmap(start, size);
    errno = EMFILE;
    return NULL;
}

void stk_unmap_file(void *start)
{
    mapping *slot = mappings;

    while (start_of(slot) != start)
        slot++;
    release(slot);
}
