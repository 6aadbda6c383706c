/* Joins an annotation file's lists by their ids, and chooses the samples. */
#include "base/address.h"
#include "base/error.h"
#include "base/hash.h"
#include "formats/coco/entries.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    stk_coco *coco;
    stk_json_stream stream;
    stk_coco_entries entries;
    stk_coco_findings *found;
} join_context;

typedef struct {
    char text[128];
} id_text;

static id_text format_id(const stk_coco *coco, stk_coco_id id)
{
    id_text s;

    if (id.is_name)
        snprintf(s.text, sizeof s.text, "\"%.100s\"", coco->text.at + id.value);
    else
        snprintf(s.text, sizeof s.text, "%" PRId64, id.value);
    return s;
}

static int compare_ids(const stk_coco *coco, stk_coco_id a, stk_coco_id b)
{
    if (a.is_name != b.is_name)
        return a.is_name - b.is_name;
    if (a.is_name)
        return strcmp(coco->text.at + a.value, coco->text.at + b.value);
    return (a.value > b.value) - (a.value < b.value);
}

static int compare_keys(const void *first, const void *second, void *coco)
{
    const stk_coco_key *a = first, *b = second;
    const int order = compare_ids(coco, a->id, b->id);

    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static void *find_key(const stk_coco *coco, void *entries, size_t count, size_t size,
                      stk_coco_id id)
{
    for (size_t low = 0, high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        stk_coco_key *key = (stk_coco_key *)((char *)entries + middle * size);
        const int order = compare_ids(coco, key->id, id);
        if (order == 0)
            return key;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

#define FIND(j, list, id)                                                                          \
    find_key((j)->coco, (j)->entries.list.at, (j)->entries.list.count,                             \
             sizeof *(j)->entries.list.at, id)

static void note(stk_coco_finding *finding, size_t place)
{
    if (finding->count++ == 0)
        finding->first = place;
}

static stk_status refuse_duplicate_id(const join_context *j, const char *list,
                                      const stk_coco_key *a, const stk_coco_key *b)
{
    return stk_json_stream_locate_error(
        &j->stream, b->offset,
        stk_fail(STK_ERROR_DATA, "%s[%zu] has the id %s, as %s[%zu] does", list, b->place,
                 format_id(j->coco, b->id).text, list, a->place));
}

static stk_status index_categories(join_context *j)
{
    stk_coco_key *keys = j->entries.categories.at;
    const size_t count = j->entries.categories.count;

    STK_TRY(STK_COCO_PUSH(j->coco->category_ids, -1));
    for (size_t i = 0; i < count; i++) {
        j->coco->settings.named_classes |= keys[i].id.is_name;
        STK_TRY(STK_COCO_PUSH(j->coco->category_ids, keys[i].id.value));
    }
    if (count > 1)
        qsort_r(keys, count, sizeof *keys, compare_keys, j->coco);
    for (size_t i = 1; i < count; i++)
        if (compare_ids(j->coco, keys[i - 1].id, keys[i].id) == 0)
            return refuse_duplicate_id(j, "categories", &keys[i - 1], &keys[i]);
    return STK_OK;
}

static bool same_image(const stk_coco *coco, const stk_coco_sample *a, const stk_coco_sample *b)
{
    return a->width == b->width && a->height == b->height &&
           strcmp(coco->text.at + a->name, coco->text.at + b->name) == 0;
}

static stk_status index_images(join_context *j)
{
    stk_coco_image *images = j->entries.images.at;
    const size_t count = j->entries.images.count;
    size_t kept = 0;

    if (count == 0)
        return stk_fail(STK_ERROR_DATA, "\"%s\" lists no `images`", j->stream.file.path);
    qsort_r(images, count, sizeof *images, compare_keys, j->coco);
    for (stk_coco_image *image = images; image < images + count; image++) {
        const stk_coco_image *last = kept ? &images[kept - 1] : NULL;
        j->coco->settings.named_images |= image->key.id.is_name;
        image->sample.id = image->key.id.value;
        if (!last || compare_ids(j->coco, last->key.id, image->key.id) != 0)
            images[kept++] = *image;
        else if (same_image(j->coco, &last->sample, &image->sample))
            note(&j->found->repeated_images, image->key.place);
        else
            return refuse_duplicate_id(j, "images", &last->key, &image->key);
    }
    j->entries.images.count = kept;
    return STK_OK;
}

static stk_status find_label(const join_context *j, stk_coco_id id, int32_t *label)
{
    if (j->coco->settings.avoid_class_remapping) {
        if (id.is_name || id.value < INT32_MIN || id.value > INT32_MAX)
            return stk_fail(STK_ERROR_DATA,
                            "with `avoid_class_remapping`, `category_id` must be an integer of 32 "
                            "bits, but is %s",
                            format_id(j->coco, id).text);
        *label = (int32_t)id.value;
        return STK_OK;
    }
    const stk_coco_key *category = FIND(j, categories, id);
    if (!category)
        return stk_fail(STK_ERROR_DATA, "`category_id` is %s, which is not among the `categories`",
                        format_id(j->coco, id).text);
    *label = (int32_t)category->place + 1;
    return STK_OK;
}

static stk_status complete(const join_context *j, stk_coco_annotation *annotation,
                           const stk_coco_sample *sample)
{
    const int32_t *size = annotation->mask_size;

    if (annotation->object.is_rle && sample->width && sample->height &&
        (size[0] != sample->height || size[1] != sample->width))
        return stk_fail(STK_ERROR_DATA,
                        "the RLE's `size` is [%d, %d], but its image is %d high and %d wide",
                        size[0], size[1], sample->height, sample->width);
    return find_label(j, annotation->category, &annotation->object.label);
}

/* The sample that an annotation belongs to, or NULL if it is left out. */
static stk_coco_sample *find_owner(const join_context *j, size_t place)
{
    const stk_coco_annotation *annotation = &j->entries.annotations.at[place];
    const stk_coco_settings *settings = &j->coco->settings;
    const float *box = annotation->object.box;
    stk_coco_image *image = FIND(j, images, annotation->image);

    if (!image) {
        note(&j->found->unknown_images, place);
        return NULL;
    }
    if (annotation->is_crowd && !settings->include_iscrowd)
        return NULL;
    if (box[2] < settings->size_threshold || box[3] < settings->size_threshold) {
        note(box[2] < 0 || box[3] < 0 ? &j->found->negative_boxes : &j->found->small_boxes, place);
        return NULL;
    }
    return &image->sample;
}

/* A counting sort, so an image's objects stay in the order of the file. */
static stk_status group_objects(join_context *j, stk_coco_sample **owners)
{
    stk_coco_annotation *annotations = j->entries.annotations.at;
    const size_t count = j->entries.annotations.count;
    stk_coco *coco = j->coco;

    for (size_t i = 0; i < count; i++) {
        if (!(owners[i] = find_owner(j, i)))
            continue;
        const stk_status status = complete(j, &annotations[i], owners[i]);
        STK_TRY(stk_json_stream_locate_error(&j->stream, annotations[i].offset,
                                             stk_error_prefix(status, "annotations[%zu]: ", i)));
        owners[i]->objects.count++;
    }
    for (size_t i = 0; i < j->entries.images.count; i++) {
        stk_coco_range *objects = &j->entries.images.at[i].sample.objects;
        coco->objects.count += objects->count;
        objects->first = coco->objects.count;
    }
    STK_TRY(STK_NEW(coco->objects.at, coco->objects.count + 1));
    for (size_t i = count; i-- > 0;)
        if (owners[i])
            coco->objects.at[--owners[i]->objects.first] = annotations[i].object;
    return STK_OK;
}

static stk_status add_sample(stk_coco *coco, const stk_coco_image *image)
{
    if (coco->settings.skip_empty && image->sample.objects.count == 0)
        return STK_OK;
    return STK_COCO_PUSH(coco->samples, image->sample);
}

static int compare_names(const void *a, const void *b, void *text)
{
    return strcmp((char *)text + ((const stk_coco_image *)a)->sample.name,
                  (char *)text + ((const stk_coco_image *)b)->sample.name);
}

static stk_status add_named_sample(join_context *j, const char *name)
{
    const stk_coco_image *images = j->entries.images.at;
    const size_t count = j->entries.images.count;
    const char *text = j->coco->text.at, *path = j->stream.file.path;
    size_t low = 0;

    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(text + images[middle].sample.name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count || strcmp(text + images[low].sample.name, name) != 0)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`images` has \"%s\", but \"%s\" does not; its names are like \"%s\"", name,
                        path, text + images[0].sample.name);
    if (low + 1 < count && strcmp(text + images[low + 1].sample.name, name) == 0)
        return stk_fail(STK_ERROR_DATA, "`images` has \"%s\", which has several ids in \"%s\"",
                        name, path);
    return add_sample(j->coco, &images[low]);
}

static stk_status choose_samples(join_context *j, stk_strings names)
{
    stk_coco_image *images = j->entries.images.at;

    if (names.count)
        qsort_r(images, j->entries.images.count, sizeof *images, compare_names, j->coco->text.at);
    for (int64_t i = 0; i < names.count; i++)
        STK_TRY(add_named_sample(j, names.at[i]));
    for (size_t i = 0; !names.count && i < j->entries.images.count; i++)
        STK_TRY(add_sample(j->coco, &images[i]));
    if (j->coco->samples.count == 0)
        return stk_fail(STK_ERROR_DATA,
                        "no image in \"%s\" has an object, so `skip_empty` leaves none",
                        j->stream.file.path);
    return STK_OK;
}

static stk_status join(join_context *j, stk_strings names)
{
    stk_coco_sample **owners;

    STK_TRY(stk_coco_read_entries(&j->stream, j->coco, &j->entries));
    STK_TRY(index_images(j));
    STK_TRY(index_categories(j));
    j->found->no_annotations = j->entries.annotations.count == 0;
    STK_TRY(STK_NEW(owners, j->entries.annotations.count + 1));
    const stk_status status = group_objects(j, owners);
    stk_free(owners);
    STK_TRY(status);
    return choose_samples(j, names);
}

stk_status stk_coco_read(stk_coco *coco, const stk_storage *storage, const char *path,
                         stk_strings images, stk_coco_findings *found)
{
    join_context j = {.coco = coco, .found = found};

    *found = (stk_coco_findings){0};
    STK_TRY(stk_json_stream_open(&j.stream, storage, path));
    const stk_status status = join(&j, images);
    stk_free(j.entries.images.at);
    stk_free(j.entries.annotations.at);
    stk_free(j.entries.categories.at);
    stk_json_stream_close(&j.stream);
    return status;
}

void stk_coco_free(stk_coco *coco)
{
    stk_free(coco->samples.at);
    stk_free(coco->objects.at);
    stk_free(coco->polygons.at);
    stk_free(coco->coordinates.at);
    stk_free(coco->runs.at);
    stk_free(coco->category_ids.at);
    stk_free(coco->text.at);
    *coco = (stk_coco){0};
}

uint64_t stk_coco_fingerprint(const stk_coco *coco)
{
    uint64_t hash = STK_EMPTY_HASH;
    char identity[PATH_MAX];

    for (size_t i = 0; i < coco->samples.count; i++) {
        const stk_coco_sample *sample = &coco->samples.at[i];
        hash = stk_hash_text(hash, stk_address_identity(coco->text.at + sample->name, identity));
        for (uint64_t k = 0; k < sample->objects.count; k++) {
            const stk_coco_object *object = &coco->objects.at[sample->objects.first + k];
            hash = stk_hash_bytes(hash, object->box, sizeof object->box);
            hash = stk_hash_number(hash, object->label);
        }
    }
    return hash;
}
