#include "os/mapped_file.h"

#include "os/pages.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_MAPPINGS = 1024 };

/* A signal handler reads these, so there is no lock. `start` is set first and cleared last. */
static struct {
    _Atomic uintptr_t start;
    _Atomic size_t size;
} mappings[MAX_MAPPINGS];

static struct sigaction previous;

static bool replace_with_zeros(uintptr_t address)
{
    for (int i = 0; i < MAX_MAPPINGS; i++) {
        const uintptr_t start = atomic_load(&mappings[i].start);
        const size_t size = atomic_load(&mappings[i].size);
        if (address - start >= size || start != atomic_load(&mappings[i].start))
            continue;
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

void *stk_map_file(int descriptor, size_t size, bool writable)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);

    void *start =
        mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED)
        return NULL;
    stk_omit_from_core_dumps(start, size);
    for (int i = 0; i < MAX_MAPPINGS; i++) {
        uintptr_t vacant = 0;
        if (atomic_compare_exchange_strong(&mappings[i].start, &vacant, (uintptr_t)start)) {
            atomic_store(&mappings[i].size, size);
            return start;
        }
    }
    munmap(start, size);
    errno = EMFILE;
    return NULL;
}

void stk_unmap_file(void *start, size_t size)
{
    for (int i = 0; i < MAX_MAPPINGS; i++) {
        if (atomic_load(&mappings[i].start) == (uintptr_t)start) {
            atomic_store(&mappings[i].size, 0);
            atomic_store(&mappings[i].start, 0);
        }
    }
    munmap(start, size);
}
