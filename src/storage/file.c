#include "storage/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static stk_status measure(stk_file *file)
{
    struct stat info;

    if (fstat(file->descriptor, &info) != 0)
        return stk_fail_errno("cannot read \"%s\"", file->path);
    if (!S_ISREG(info.st_mode))
        return stk_fail(STK_ERROR_IO, "\"%s\" is a %s, not a regular file", file->path,
                        S_ISDIR(info.st_mode)    ? "folder"
                        : S_ISFIFO(info.st_mode) ? "pipe"
                                                 : "device");
    file->size = info.st_size;
    return STK_OK;
}

stk_status stk_file_open(stk_file *file, const char *path)
{
    *file = (stk_file){.path = path};
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    do
        file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    while (file->descriptor < 0 && errno == EINTR);
    if (file->descriptor < 0)
        return stk_fail_errno("cannot open \"%s\"", path);

    const stk_status status = measure(file);
    if (status != STK_OK)
        stk_file_close(file);
    return status;
}

void stk_file_close(const stk_file *file)
{
    close(file->descriptor);
}

stk_status stk_file_read(const stk_file *file, int64_t offset, void *to, int64_t bytes)
{
    for (int64_t done = 0; done < bytes;) {
        const ssize_t got =
            pread(file->descriptor, (char *)to + done, (size_t)(bytes - done), offset + done);
        if (got > 0)
            done += got;
        else if (got == 0)
            return stk_fail(STK_ERROR_IO,
                            "\"%s\" is cut short: it has no data at offset %" PRId64
                            ", and %" PRId64 " more bytes were expected",
                            file->path, offset + done, bytes - done);
        else if (errno != EINTR)
            return stk_fail_errno("cannot read \"%s\"", file->path);
    }
    return STK_OK;
}

bool stk_leads_nowhere(int code)
{
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG ||
           code == EACCES;
}
