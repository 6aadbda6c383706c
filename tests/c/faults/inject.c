/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and the C library choose these names. */
#include "inject.h"

#include "base/hash.h"
#include "device/sim/internal.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FRAMES = 24, MOST_DESCRIPTORS = 128, MOST_THREADS = 256 };

static fault plan;
static atomic_bool is_armed;
static atomic_int_least64_t chances[FAULT_KINDS], injected;
static void *frames[MOST_FRAMES];
static int frame_count;
static uint64_t sites[FAULT_KINDS][MOST_CALLS];
static atomic_int read_delay, mappings, running_threads, joinable_threads;
static atomic_int ended_threads[MOST_THREADS], ended_count;

/* A thread is spared while a sanitizer sets it up and takes it down, which must not fail. */
static _Thread_local bool is_exposed;

typedef struct {
    void *(*run)(void *);
    void *argument;
    /* Only the simulator detaches threads, before they begin. They are the GPU, not its driver. */
    atomic_bool is_detached;
} errand;

static _Thread_local errand *own_errand, *last_given;

void start_faults(fault wanted)
{
    if (frame_count == 0)
        frame_count = backtrace(frames, MOST_FRAMES); /* The first call loads a library. */
    plan = wanted;
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        chances[kind] = 0;
    injected = 0;
    is_exposed = true;
    is_armed = true;
}

void stop_faults(void)
{
    is_armed = false;
}

int64_t faults_injected(void)
{
    return injected;
}

int64_t chances_seen(fault_kind kind)
{
    return chances[kind];
}

uint64_t site_of(fault_kind kind, int64_t nth)
{
    return sites[kind][nth];
}

void print_first_fault(void)
{
    if (injected > 0)
        backtrace_symbols_fd(frames, frame_count, STDERR_FILENO);
}

void delay_reads(int microseconds)
{
    read_delay = microseconds;
}

/* Until they are gone: after a thread's function returns, the C library may still open a file. */
static void await_threads(void)
{
    const struct timespec moment = {.tv_nsec = 1000};

    while (running_threads > 0)
        nanosleep(&moment, NULL);
    for (int i = 0; i < ended_count && i < MOST_THREADS; i++)
        while (tgkill(getpid(), ended_threads[i], 0) == 0)
            nanosleep(&moment, NULL);
    ended_count = 0;
}

holdings count_holdings(void)
{
    struct pollfd all[MOST_DESCRIPTORS];

    await_threads();
    for (int i = 0; i < MOST_DESCRIPTORS; i++)
        all[i] = (struct pollfd){.fd = i};
    const int closed = poll(all, MOST_DESCRIPTORS, 0);
    return (holdings){MOST_DESCRIPTORS - closed, mappings, joinable_threads};
}

static uint64_t hash_stack(void)
{
    void *stack[MOST_FRAMES];
    const int count = backtrace(stack, MOST_FRAMES);

    return stk_hash_bytes(STK_EMPTY_HASH, stack, (size_t)count * sizeof *stack);
}

static bool is_due(fault_kind kind)
{
    if (!is_armed || !is_exposed || (own_errand && own_errand->is_detached))
        return false;
    const int64_t number = chances[kind]++, since = number - plan.nth;
    if (plan.nth == NEVER && number < MOST_CALLS)
        sites[kind][number] = stk_hash_number(hash_stack(), kind);
    return kind == plan.kind && (since == 0 || (since > 0 && plan.lasts)) &&
           (kind != INTERRUPTED || since % 2 == 0);
}

static bool strike(fault_kind kind)
{
    static const int codes[FAULT_KINDS] = {ENOMEM, EAGAIN, EMFILE, EIO, EINTR};

    if (injected++ == 0)
        frame_count = backtrace(frames, MOST_FRAMES);
    errno = codes[kind];
    return true;
}

static bool strikes(fault_kind kind)
{
    return is_due(kind) && strike(kind);
}

/* The heap. Under a sanitizer, the memory is the sanitizer's. */

static bool is_within(const char *exported_function)
{
    void *stack[MOST_FRAMES];
    Dl_info place;

    for (int i = backtrace(stack, MOST_FRAMES); i-- > 0;)
        if (dladdr(stack[i], &place) && place.dli_sname &&
            strcmp(place.dli_sname, exported_function) == 0)
            return true;
    return false;
}

/* Without one of these, libwebp 1.2.4 or libtiff 4.5.0 crashes before it returns to its caller: a
 * table of code lengths, the list of unknown tags, and the decoder of JPEG strips. */
static bool is_vital_to_a_codec(size_t bytes)
{
    if (is_within("TIFFSetField"))
        return is_within("_TIFFCheckRealloc");
    if (is_within("jpeg_CreateDecompress"))
        return is_within("TIFFReadEncodedStrip");
    return bytes == 512 && is_within("WebPDecode");
}

static bool is_in_library(const char *name)
{
    void *stack[MOST_FRAMES];
    Dl_info place;

    for (int i = backtrace(stack, MOST_FRAMES); i-- > 0;)
        if (dladdr(stack[i], &place) && strstr(place.dli_fname, name))
            return true;
    return false;
}

/* libsndfile 1.2.0 crashes without its first list of a file's chunks. */
static bool is_vital_to_audio(size_t bytes)
{
    return bytes == 1920 && is_in_library("/libsndfile.");
}

static bool is_refused(size_t bytes)
{
    return is_due(NO_MEMORY) && !is_vital_to_a_codec(bytes) && !is_vital_to_audio(bytes) &&
           strike(NO_MEMORY);
}

#define EXPORTED __attribute__((visibility("default")))
#define BENEATH(name)                                                                              \
    extern __typeof__(name) __libc_##name EXPORTED;                                                \
    extern __typeof__(name) __interceptor_##name EXPORTED __attribute__((weak))
#define REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)

BENEATH(malloc);
BENEATH(calloc);
BENEATH(realloc);
BENEATH(memalign);

EXPORTED void *malloc(size_t bytes)
{
    return is_refused(bytes) ? NULL : REAL(malloc)(bytes);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return is_refused(count * size) ? NULL : REAL(calloc)(count, size);
}

EXPORTED void *realloc(void *memory, size_t bytes)
{
    return is_refused(bytes) ? NULL : REAL(realloc)(memory, bytes);
}

EXPORTED void *reallocarray(void *memory, size_t count, size_t size)
{
    size_t bytes = 0;

    return __builtin_mul_overflow(count, size, &bytes) ? NULL : realloc(memory, bytes);
}

EXPORTED int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    void *got = is_refused(bytes) ? NULL : REAL(memalign)(alignment, bytes);

    if (got)
        *memory = got;
    return got ? 0 : ENOMEM;
}

/* The rest. CMakeLists.txt gives the linker each name that begins a line with WRAP. */

#define WRAP(name, result, ...)                                                                    \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)

WRAP(mmap, void *, void *at, size_t bytes, int protection, int flags, int file, off_t offset)
{
    void *mapping =
        strikes(NO_MEMORY) ? MAP_FAILED : __real_mmap(at, bytes, protection, flags, file, offset);

    mappings += mapping != MAP_FAILED;
    return mapping;
}

WRAP(munmap, int, void *at, size_t bytes)
{
    mappings--;
    return __real_munmap(at, bytes);
}

/* The simulator's delays shake out orders, which other tests look at. Here they only cost time. */
WRAP(usleep, int, useconds_t microseconds)
{
    (void)microseconds;
    return 0;
}

static void *run_exposed(void *given)
{
    own_errand = given;
    is_exposed = true;
    void *result = own_errand->run(own_errand->argument);
    is_exposed = false;
    free(given);
    ended_threads[ended_count++ % MOST_THREADS] = gettid();
    running_threads--;
    return result;
}

WRAP(pthread_create, int, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
    const bool was_exposed = is_exposed;

    if (strikes(NO_THREAD))
        return EAGAIN;
    is_exposed = false;
    last_given = malloc(sizeof *last_given);
    *last_given = (errand){run, argument, false};
    running_threads++;
    joinable_threads++;
    if (__real_pthread_create(thread, attributes, run_exposed, last_given) != 0)
        abort();
    is_exposed = was_exposed;
    return 0;
}

WRAP(pthread_join, int, pthread_t thread, void **result)
{
    joinable_threads--;
    return __real_pthread_join(thread, result);
}

WRAP(pthread_detach, int, pthread_t thread)
{
    joinable_threads--;
    last_given->is_detached = true;
    return __real_pthread_detach(thread);
}

static bool cannot_open(void)
{
    return strikes(NO_DESCRIPTOR) || strikes(IO_ERROR);
}

WRAP(open, int, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    const int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return cannot_open() || strikes(INTERRUPTED) ? -1 : __real_open(path, flags, mode);
}

WRAP(openat, int, int folder, const char *name, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    const int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    return cannot_open() || strikes(INTERRUPTED) ? -1 : __real_openat(folder, name, flags, mode);
}

WRAP(fopen, FILE *, const char *path, const char *mode)
{
    return cannot_open() ? NULL : __real_fopen(path, mode);
}

WRAP(opendir, DIR *, const char *path)
{
    return cannot_open() ? NULL : __real_opendir(path);
}

WRAP(fdopendir, DIR *, int folder)
{
    return strikes(IO_ERROR) ? NULL : __real_fdopendir(folder);
}

/* As on some network file systems, an entry does not tell its kind. */
WRAP(readdir, struct dirent *, DIR *folder)
{
    struct dirent *entry = strikes(IO_ERROR) ? NULL : __real_readdir(folder);

    if (entry)
        entry->d_type = DT_UNKNOWN;
    return entry;
}

WRAP(pread, ssize_t, int file, void *to, size_t bytes, off_t offset)
{
    if (read_delay > 0)
        __real_usleep((useconds_t)read_delay);
    if (strikes(IO_ERROR) || strikes(INTERRUPTED))
        return -1;
    return __real_pread(file, to, bytes > 1 && strikes(SHORT_READ) ? bytes / 2 : bytes, offset);
}

WRAP(pwrite, ssize_t, int file, const void *data, size_t bytes, off_t offset)
{
    if (strikes(IO_ERROR) || strikes(INTERRUPTED))
        return -1;
    return __real_pwrite(file, data, bytes > 1 && strikes(SHORT_READ) ? bytes / 2 : bytes, offset);
}

WRAP(ftruncate, int, int file, off_t size)
{
    return strikes(IO_ERROR) ? -1 : __real_ftruncate(file, size);
}

WRAP(stat, int, const char *path, struct stat *facts)
{
    return strikes(IO_ERROR) ? -1 : __real_stat(path, facts);
}

WRAP(fstat, int, int file, struct stat *facts)
{
    return strikes(IO_ERROR) ? -1 : __real_fstat(file, facts);
}

WRAP(fstatat, int, int folder, const char *name, struct stat *facts, int flags)
{
    return strikes(IO_ERROR) ? -1 : __real_fstatat(folder, name, facts, flags);
}

WRAP(access, int, const char *path, int mode)
{
    return strikes(IO_ERROR) ? -1 : __real_access(path, mode);
}

WRAP(mkdir, int, const char *path, mode_t mode)
{
    return strikes(IO_ERROR) ? -1 : __real_mkdir(path, mode);
}

WRAP(rename, int, const char *from, const char *to)
{
    return strikes(IO_ERROR) ? -1 : __real_rename(from, to);
}

WRAP(mkdirat, int, int folder, const char *name, mode_t mode)
{
    return strikes(IO_ERROR) ? -1 : __real_mkdirat(folder, name, mode);
}

WRAP(linkat, int, int from_folder, const char *from, int folder, const char *to, int flags)
{
    return strikes(IO_ERROR) ? -1 : __real_linkat(from_folder, from, folder, to, flags);
}

WRAP(renameat, int, int from_folder, const char *from, int folder, const char *to)
{
    return strikes(IO_ERROR) ? -1 : __real_renameat(from_folder, from, folder, to);
}

WRAP(unlinkat, int, int folder, const char *name, int flags)
{
    return strikes(IO_ERROR) ? -1 : __real_unlinkat(folder, name, flags);
}

WRAP(posix_fallocate, int, int file, off_t offset, off_t bytes)
{
    return strikes(IO_ERROR) ? EIO : __real_posix_fallocate(file, offset, bytes);
}

/* The simulator's allocations and threads stand for the driver's, but a driver needs neither to
 * free memory. */
WRAP(sim_cuMemFreeAsync, cu_result, cu_pointer address, cu_stream stream)
{
    const bool was_exposed = is_exposed;

    is_exposed = false;
    const cu_result result = __real_sim_cuMemFreeAsync(address, stream);
    is_exposed = was_exposed;
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier) */
