/* Preprocessed annotations: a header, and then the data set's lists as they lie in memory. */
#include "base/address.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/hash.h"
#include "formats/coco/coco.h"
#include "kernels/checksum/content_hash.h"
#include "os/entropy.h"

#include <stoker/storage.h>

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "annotations.stoker"
#define MAGIC "STK COCO"

enum { VERSION = 1, LISTS = 7 };

typedef struct {
    char magic[sizeof MAGIC - 1];
    uint32_t version; /* reads as another on a machine of the other byte order */
    stk_coco_settings settings;
    uint64_t bytes[LISTS];
    uint64_t checksum; /* of all else */
} header;

typedef struct {
    struct {
        void *pointer; /* to the list's `at` */
        size_t *count;
        size_t element;
    } at[LISTS];
} lists;

static lists lists_of(stk_coco *coco)
{
#define LIST(name)                                                                                 \
    {                                                                                              \
        &coco->name.at, &coco->name.count, sizeof *coco->name.at                                   \
    }
    return (lists){{LIST(samples), LIST(objects), LIST(polygons), LIST(coordinates), LIST(runs),
                    LIST(category_ids), LIST(text)}};
#undef LIST
}

static void *data_of(const lists *all, int index)
{
    void *data;

    memcpy(&data, all->at[index].pointer, sizeof data);
    return data;
}

static uint64_t checksum(const header *head, const lists *all)
{
    uint64_t sum = stk_hash_bytes(STK_EMPTY_HASH, head, offsetof(header, checksum));

    for (int i = 0; i < LISTS; i++) {
        uint64_t hash[2];
        stk_content_hash_for(stk_simd_level())(data_of(all, i), head->bytes[i], hash);
        sum = stk_hash_bytes(sum, hash, sizeof hash);
    }
    return sum;
}

static stk_status path_in(const char *folder, const char *suffix, char path[PATH_MAX])
{
    const char *query = stk_find_query(folder);
    const int length = (int)(query - folder) - (query > folder && query[-1] == '/');

    if (snprintf(path, PATH_MAX, "%.*s/" FILE_NAME "%s%s", length, folder, suffix, query) >=
        PATH_MAX)
        return stk_fail(STK_ERROR_ARGUMENT, "the path \"%.200s...\" is too long", folder);
    return STK_OK;
}

static bool write_and_close(stk_coco coco, FILE *file)
{
    const lists all = lists_of(&coco);
    header head = {.version = VERSION, .settings = coco.settings};

    memcpy(head.magic, MAGIC, sizeof head.magic);
    for (int i = 0; i < LISTS; i++)
        head.bytes[i] = *all.at[i].count * all.at[i].element;
    head.checksum = checksum(&head, &all);
    bool written = fwrite(&head, sizeof head, 1, file) == 1;
    for (int i = 0; i < LISTS && written; i++)
        written = head.bytes[i] == 0 || fwrite(data_of(&all, i), head.bytes[i], 1, file) == 1;
    return fclose(file) == 0 && written;
}

/* Every rank may save at once, so each writes a file of its own and then renames it. */
stk_status stk_coco_save(const stk_coco *coco, const char *folder)
{
    char path[PATH_MAX], draft[PATH_MAX], suffix[32];

    snprintf(suffix, sizeof suffix, ".%016" PRIx64, stk_entropy());
    STK_TRY(path_in(folder, "", path));
    STK_TRY(path_in(folder, suffix, draft));
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return stk_fail_errno("cannot make the folder \"%s\"", folder);
    FILE *file = fopen(draft, "wxe");
    if (file && write_and_close(*coco, file) && rename(draft, path) == 0)
        return STK_OK;
    const stk_status status = stk_fail_errno("cannot write \"%s\"", path);
    if (file)
        unlink(draft);
    return status;
}

static bool lies_within(stk_coco_range range, size_t count)
{
    return range.first <= count && range.count <= count - range.first;
}

/* A checksum tells of damage, but only this makes any file safe to use. */
static bool is_sound(const stk_coco *coco)
{
    bool sound = coco->samples.count && coco->text.count && !coco->text.at[coco->text.count - 1];

    for (size_t i = 0; i < coco->samples.count; i++) {
        const stk_coco_sample *sample = &coco->samples.at[i];
        sound &= sample->name < coco->text.count && sample->width >= 0 && sample->height >= 0 &&
                 lies_within(sample->objects, coco->objects.count);
    }
    for (size_t i = 0; i < coco->objects.count; i++) {
        const stk_coco_object *object = &coco->objects.at[i];
        sound &=
            lies_within(object->mask, object->is_rle ? coco->runs.count : coco->polygons.count);
    }
    for (size_t i = 0; i < coco->polygons.count; i++) {
        const stk_coco_range polygon = coco->polygons.at[i];
        sound &= lies_within(polygon, coco->coordinates.count) && polygon.count > 0 &&
                 polygon.count % 2 == 0;
    }
    for (size_t i = 0; i < coco->coordinates.count; i++)
        sound &= fabsf(coco->coordinates.at[i]) <= 0x1p31f;
    return sound;
}

static stk_status refuse(const stk_file *file, const char *why)
{
    return stk_fail(STK_ERROR_DATA, "\"%s\" %s; save it again from the annotation file", file->path,
                    why);
}

static stk_status read_lists(stk_coco *coco, const stk_file *file)
{
    const lists all = lists_of(coco);
    int64_t offset = sizeof(header);
    header head = {0};

    STK_TRY(stk_file_read(file, 0, &head, STK_MIN(offset, file->size)));
    if (file->size < offset || memcmp(head.magic, MAGIC, sizeof head.magic) != 0)
        return refuse(file, "does not hold preprocessed annotations");
    if (head.version != VERSION)
        return refuse(file, "is in the format of another version of Stoker");
    for (int i = 0; i < LISTS; i++) {
        if (head.bytes[i] > (uint64_t)(file->size - offset))
            return refuse(file, "is cut short");
        void *data = stk_calloc(head.bytes[i] + 1, 1);
        if (!data)
            return STK_ERROR_MEMORY;
        memcpy(all.at[i].pointer, &data, sizeof data);
        *all.at[i].count = head.bytes[i] / all.at[i].element;
        STK_TRY(stk_file_read(file, offset, data, (int64_t)head.bytes[i]));
        offset += (int64_t)head.bytes[i];
    }
    coco->settings = head.settings;
    if (offset != file->size || head.checksum != checksum(&head, &all) || !is_sound(coco))
        return refuse(file, "is damaged");
    return STK_OK;
}

stk_status stk_coco_load(stk_coco *coco, const stk_storage *storage, const char *folder)
{
    char path[PATH_MAX];
    stk_file file;

    STK_TRY(path_in(folder, "", path));
    STK_TRY(stk_error_suffix(stk_file_open(&file, storage, path),
                             "; `save_preprocessed_annotations` writes it, and the files that "
                             "DALI saves cannot take its place"));
    const stk_status status = read_lists(coco, &file);
    stk_file_close(&file);
    return status;
}
