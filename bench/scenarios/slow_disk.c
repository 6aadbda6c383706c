/* For LD_PRELOAD: makes each pread() sleep for SLOW_DISK_US microseconds first. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int descriptor, void *to, size_t bytes, off_t offset)
{
    const char *delay = getenv("SLOW_DISK_US");

    if (delay)
        usleep((useconds_t)strtol(delay, NULL, 10));
    return syscall(SYS_pread64, descriptor, to, bytes, offset);
}
