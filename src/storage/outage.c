#include "storage/outage.h"

#include "base/address.h"
#include "base/error.h"

#include <string.h>

static bool find_folder(const stk_storage *storage, const char *folder, stk_file_info *info)
{
    stk_keep_error(true);
    const stk_status status = storage->stat(storage->context, *folder ? folder : ".", info);
    stk_keep_error(false);
    return status == STK_OK;
}

/* How much of `path` is a folder that holds the known one too, or -1 if that is the known one. */
static ptrdiff_t common_folder(const stk_outage_detector *detector, const char *path)
{
    const char *known = detector->has_folder ? detector->folder : path;
    size_t same = 0;

    while (known[same] && known[same] == path[same])
        same++;
    if (detector->has_folder && !known[same])
        return -1;
    const char *slash = memrchr(path, '/', same);
    return slash ? slash + 1 - path : 0;
}

void stk_note_data_file(stk_outage_detector *detector, const stk_storage *storage, const char *path)
{
    char folder[PATH_MAX];
    stk_file_info info = {0};

    if (stk_scheme_length(path) > 0) /* A service says itself when it is away. */
        return;
    pthread_mutex_lock(&detector->lock);
    const ptrdiff_t length = common_folder(detector, path);
    pthread_mutex_unlock(&detector->lock);
    if (length < 0 || length >= PATH_MAX)
        return;
    *(char *)mempcpy(folder, path, (size_t)length) = '\0';
    if (!find_folder(storage, folder, &info))
        return;
    pthread_mutex_lock(&detector->lock);
    if (common_folder(detector, path) == length) { /* unless another thread came first */
        stpcpy(detector->folder, folder);
        detector->volume = info.volume;
        detector->has_folder = true;
    }
    pthread_mutex_unlock(&detector->lock);
}

bool stk_is_storage_away(stk_outage_detector *detector, const stk_storage *storage)
{
    char folder[PATH_MAX];
    stk_file_info info = {0};

    pthread_mutex_lock(&detector->lock);
    const bool has_folder = detector->has_folder;
    const uint64_t volume = detector->volume;
    stpcpy(folder, detector->folder);
    pthread_mutex_unlock(&detector->lock);
    if (!has_folder)
        return false;
    return !find_folder(storage, folder, &info) ||
           (info.volume != volume && info.volume != detector->file_volume);
}
