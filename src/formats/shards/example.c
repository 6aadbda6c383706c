/* Example  { Features features = 1 }
 * Features { repeated Entry feature = 1 }
 * Entry    { string key = 1; Feature value = 2 }
 * Feature  { one of: List strings = 1; List floats = 2; List integers = 3 }
 * List     { repeated value = 1, packed or not }
 *
 * Unknown fields are passed over, and of two entries with one key the later counts. */
#include "formats/shards/example.h"

#include <stdio.h>
#include <stoker/op.h>
#include <string.h>

enum { VARINT = 0, FIXED64 = 1, SIZED = 2, FIXED32 = 5 };

typedef struct {
    stk_span rest;
    bool *is_damaged; /* shared by a message and all within it */

    /* The field that was read last. */
    uint64_t number;
    int wire_type;
    stk_span value;
} message;

static size_t size_of(stk_span span)
{
    return (size_t)(span.end - span.at);
}

static bool take_value(message *m)
{
    uint64_t number = 0, size = m->wire_type == FIXED64 ? 8 : 4;

    if (m->wire_type == VARINT) {
        m->value.at = m->rest.at;
        const bool is_whole = stk_take_varint(&m->rest, &number);
        m->value.end = m->rest.at;
        return is_whole;
    }
    if (m->wire_type == SIZED ? !stk_take_varint(&m->rest, &size)
                              : m->wire_type != FIXED64 && m->wire_type != FIXED32)
        return false;
    if (size > size_of(m->rest))
        return false;
    m->value = (stk_span){m->rest.at, m->rest.at + size};
    m->rest.at += size;
    return true;
}

static bool next_field(message *m)
{
    uint64_t tag = 0;

    if (m->rest.at == m->rest.end || *m->is_damaged)
        return false;
    const bool has_tag = stk_take_varint(&m->rest, &tag);
    m->number = tag >> 3;
    m->wire_type = (int)(tag & 7);
    *m->is_damaged = !has_tag || m->number == 0 || !take_value(m);
    return !*m->is_damaged;
}

static bool is_sized(const message *m, uint64_t number)
{
    return m->number == number && m->wire_type == SIZED;
}

static message inside(const message *outer)
{
    return (message){.rest = outer->value, .is_damaged = outer->is_damaged};
}

/* Moves to the next field of a list that has values. One packed number looks like a bare one. */
static bool next_values(message *list, stk_type type)
{
    const int bare = type == STK_INT64 ? VARINT : type == STK_FLOAT32 ? FIXED32 : SIZED;

    while (next_field(list))
        if (list->number == 1 && (list->wire_type == SIZED || list->wire_type == bare))
            return true;
    return false;
}

/* Counts the values, and copies numbers unless `to` is NULL. */
static int64_t read_values(message list, stk_type type, uint8_t *to)
{
    const size_t width = stk_type_size(type);
    size_t count = 0;

    while (next_values(&list, type)) {
        if (type == STK_UINT8) {
            count++;
        } else if (type == STK_FLOAT32) {
            *list.is_damaged = size_of(list.value) % width != 0;
            if (to)
                memcpy(to + count * width, list.value.at, size_of(list.value));
            count += size_of(list.value) / width;
        } else {
            for (uint64_t number = 0; size_of(list.value) > 0 && !*list.is_damaged; count++) {
                *list.is_damaged = !stk_take_varint(&list.value, &number);
                if (to)
                    memcpy(to + count * width, &number, width);
            }
        }
    }
    return (int64_t)count;
}

static stk_feature read_feature(message feature)
{
    static const stk_type types[] = {STK_UINT8, STK_FLOAT32, STK_INT64};
    stk_feature found = {.type = STK_NO_TYPE};

    while (next_field(&feature))
        if (feature.number <= 3 && feature.wire_type == SIZED) {
            const stk_type type = types[feature.number - 1];
            /* No writer splits a list, and to keep one piece would lose values. */
            *feature.is_damaged = type == found.type;
            found = (stk_feature){type, read_values(inside(&feature), type, NULL), feature.value};
        }
    return found;
}

/* Goes through the entries of all of an example's maps. */
typedef struct {
    message example, map;
    stk_span key;
    message feature;
} entries;

static entries entries_of(stk_span example, bool *is_damaged)
{
    return (entries){.example = {.rest = example, .is_damaged = is_damaged},
                     .map = {.is_damaged = is_damaged}};
}

static bool next_entry(entries *e)
{
    do {
        while (!next_field(&e->map)) {
            if (!next_field(&e->example))
                return false;
            if (is_sized(&e->example, 1))
                e->map = inside(&e->example);
        }
    } while (!is_sized(&e->map, 1));

    message entry = inside(&e->map);
    e->key = (stk_span){entry.rest.at, entry.rest.at};
    e->feature = (message){.is_damaged = entry.is_damaged};
    while (next_field(&entry))
        if (is_sized(&entry, 1))
            e->key = entry.value;
        else if (is_sized(&entry, 2))
            e->feature = inside(&entry);
    return true;
}

stk_status stk_example_find(stk_span example, stk_strings names, stk_feature *features)
{
    bool is_damaged = false;

    for (int64_t i = 0; i < names.count; i++)
        features[i] = (stk_feature){.type = STK_NO_TYPE};
    for (entries e = entries_of(example, &is_damaged); next_entry(&e);)
        for (int64_t i = 0; i < names.count; i++)
            if (strlen(names.at[i]) == size_of(e.key) &&
                memcmp(names.at[i], e.key.at, size_of(e.key)) == 0)
                features[i] = read_feature(e.feature);
    return is_damaged ? stk_fail(STK_ERROR_DATA, "it is not a tf.train.Example") : STK_OK;
}

void stk_feature_copy(const stk_feature *feature, void *to)
{
    read_values((message){.rest = feature->list, .is_damaged = &(bool){false}}, feature->type, to);
}

stk_span stk_take_feature_string(stk_span *list)
{
    message m = {.rest = *list, .is_damaged = &(bool){false}};

    next_values(&m, STK_UINT8);
    *list = m.rest;
    return m.value;
}

void stk_example_list_names(stk_span example, char *text, size_t size)
{
    bool is_damaged = false;
    size_t used = 0;

    snprintf(text, size, "none");
    for (entries e = entries_of(example, &is_damaged); used < size && next_entry(&e);)
        used += (size_t)snprintf(text + used, size - used, "%s\"%.*s\"", used ? ", " : "",
                                 (int)(size_of(e.key) < size ? size_of(e.key) : size), e.key.at);
}
