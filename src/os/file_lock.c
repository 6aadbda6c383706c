#include "os/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS = 1 << 20 }; /* Linux's usual limit. Untouched bits take no memory. */

/* A child shares the locks of the descriptors that it inherits, and would hold them for ever if its
 * parent were killed. So it closes them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these, and is held over fork() */
static uint8_t open_set[MAX_DESCRIPTORS / 8];
static int open_end;

static void enter(void)
{
    pthread_mutex_lock(&lock);
}

static void leave(void)
{
    pthread_mutex_unlock(&lock);
}

static bool remove_from_set(int file)
{
    const bool was_in = open_set[file / 8] >> file % 8 & 1;

    open_set[file / 8] &= ~(1 << file % 8);
    return was_in;
}

static void close_inherited(void)
{
    for (int file = 0; file < open_end; file++)
        if (remove_from_set(file))
            close(file);
    leave();
}

static void watch_forks(void)
{
    pthread_atfork(enter, leave, close_inherited);
}

int stk_lock_file_open(int (*open_file)(void *context), void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    enter();
    const int file = open_file(context);
    if (file >= 0 && file < MAX_DESCRIPTORS) {
        open_set[file / 8] |= 1 << file % 8;
        open_end = file < open_end ? open_end : file + 1;
    }
    leave();
    return file;
}

static int set_lock(int file, short type, int64_t start, int64_t length)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};

    return TEMP_FAILURE_RETRY(fcntl(file, F_OFD_SETLK, &range)) == 0 ? 0 : errno;
}

void stk_lock_file_close(int file)
{
    const int before = errno;

    if (file < 0)
        return;
    enter();
    if (file >= MAX_DESCRIPTORS || remove_from_set(file)) {
        set_lock(file, F_UNLCK, 0, 0); /* A child that is just starting may still have a copy. */
        close(file);
    }
    leave();
    errno = before;
}

int stk_try_lock_range(int file, int64_t start, int64_t length)
{
    const int error = set_lock(file, F_WRLCK, start, length);

    return error == EACCES ? EAGAIN : error;
}
