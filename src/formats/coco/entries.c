#include "formats/coco/entries.h"

#include "base/arith.h"
#include "base/error.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { ROOT_DEPTH, LIST_DEPTH, ENTRY_DEPTH, FIELD_DEPTH };

typedef enum { IMAGES, ANNOTATIONS, CATEGORIES, OTHER_LIST } list_kind;

static const char *const list_names[] = {"images", "annotations", "categories"};

typedef struct reader reader;

typedef struct {
    list_kind list;
    const char *name;
    stk_status (*read)(reader *r, const stk_token *token); /* gets each token of the value */
    bool required;
} field;

struct reader {
    stk_coco *coco;
    stk_coco_entries *entries;
    list_kind list;
    unsigned lists_seen, fields_seen; /* a bit for each */
    const field *field;               /* NULL within one that is not needed */

    /* The entry that is being read. */
    stk_coco_key key;
    stk_coco_sample sample;
    stk_coco_annotation annotation;
    int box_numbers;
    stk_segmentation_reader segmentation;
};

stk_status stk_read_coordinate(const stk_token *token, const char *what, float *coordinate)
{
    double value;

    if (!stk_token_to_double(token, &value))
        return stk_refuse_token(token, what, "a finite number");
    if (fabs(value) > INT32_MAX)
        return stk_refuse_token(token, what, "a position in an image");
    *coordinate = (float)value;
    return STK_OK;
}

stk_status stk_read_extent(const stk_token *token, const char *what, int32_t *extent)
{
    int64_t value;

    if (!stk_token_to_integer(token, &value) || value < 0 || value > INT32_MAX)
        return stk_refuse_token(token, what, "a number of pixels");
    *extent = (int32_t)value;
    return STK_OK;
}

static stk_status store_text(stk_coco *coco, const stk_token *token, uint64_t *offset)
{
    *offset = coco->text.count;
    STK_TRY(STK_RESERVE(coco->text.at, coco->text.capacity, *offset + token->length + 1));
    *(char *)mempcpy(coco->text.at + *offset, token->text, token->length) = '\0';
    coco->text.count += token->length + 1;
    return STK_OK;
}

static bool is_name(const stk_token *token)
{
    return token->length > 0 && token->length < PATH_MAX && !memchr(token->text, 0, token->length);
}

/* An integer too long for 64 bits, such as a UUID's, is as good as a name. */
static bool is_long_integer(const stk_token *token)
{
    for (size_t i = 0; i < token->length; i++)
        if (token->text[i] < '0' || token->text[i] > '9')
            return false;
    return true;
}

static stk_status read_id(reader *r, const stk_token *token, const char *what, stk_coco_id *id)
{
    uint64_t offset;

    id->is_name = !stk_token_to_integer(token, &id->value);
    if (!id->is_name)
        return STK_OK;
    if (!is_name(token) || !(token->kind == STK_TOKEN_STRING || is_long_integer(token)))
        return stk_refuse_token(token, what, "an integer or a name");
    STK_TRY(store_text(r->coco, token, &offset));
    id->value = (int64_t)offset;
    return STK_OK;
}

static stk_status read_own_id(reader *r, const stk_token *token)
{
    return read_id(r, token, "`id`", &r->key.id);
}

static stk_status read_image_id(reader *r, const stk_token *token)
{
    return read_id(r, token, "`image_id`", &r->annotation.image);
}

static stk_status read_category_id(reader *r, const stk_token *token)
{
    return read_id(r, token, "`category_id`", &r->annotation.category);
}

static stk_status read_file_name(reader *r, const stk_token *token)
{
    if (token->kind != STK_TOKEN_STRING || !is_name(token))
        return stk_refuse_token(token, "`file_name`", "a path");
    return store_text(r->coco, token, &r->sample.name);
}

static bool is_blank(const stk_token *token)
{
    return token->kind == STK_TOKEN_NULL || token->length == 0 || stk_token_is(token, "NaN");
}

static stk_status read_width(reader *r, const stk_token *token)
{
    return is_blank(token) ? STK_OK : stk_read_extent(token, "`width`", &r->sample.width);
}

static stk_status read_height(reader *r, const stk_token *token)
{
    return is_blank(token) ? STK_OK : stk_read_extent(token, "`height`", &r->sample.height);
}

static bool is_word(const stk_token *token, const char *word)
{
    return token->length == strlen(word) && strncasecmp(token->text, word, token->length) == 0;
}

static stk_status read_is_crowd(reader *r, const stk_token *token)
{
    int64_t value = is_word(token, "true");

    if (!value && !is_word(token, "false") && !is_blank(token) &&
        (!stk_token_to_integer(token, &value) || value < 0 || value > 1))
        return stk_refuse_token(token, "`iscrowd`", "0 or 1");
    r->annotation.is_crowd = value;
    return STK_OK;
}

static stk_status read_box(reader *r, const stk_token *token)
{
    if (token->depth > FIELD_DEPTH) {
        float number = 0;
        STK_TRY(stk_read_coordinate(token, "an element of `bbox`", &number));
        if (r->box_numbers == 4)
            return stk_fail(STK_ERROR_DATA, "`bbox` must be [x, y, width, height], but is longer");
        r->annotation.object.box[r->box_numbers++] = number;
    } else if (token->kind == STK_TOKEN_ARRAY) {
        r->box_numbers = 0;
    } else if (token->kind != STK_TOKEN_END) {
        return stk_refuse_token(token, "`bbox`", "[x, y, width, height]");
    } else if (r->box_numbers < 4) {
        return stk_fail(STK_ERROR_DATA, "`bbox` must be [x, y, width, height], but has %d numbers",
                        r->box_numbers);
    }
    return STK_OK;
}

static stk_status read_segmentation(reader *r, const stk_token *token)
{
    if (!r->coco->settings.masks)
        return STK_OK;
    return stk_read_segmentation(&r->segmentation, token, token->depth - FIELD_DEPTH, r->coco,
                                 &r->annotation);
}

static const field fields[] = {
    {IMAGES, "id", read_own_id, true},
    {IMAGES, "file_name", read_file_name, true},
    {IMAGES, "width", read_width, false},
    {IMAGES, "height", read_height, false},
    {ANNOTATIONS, "image_id", read_image_id, true},
    {ANNOTATIONS, "category_id", read_category_id, true},
    {ANNOTATIONS, "bbox", read_box, true},
    {ANNOTATIONS, "iscrowd", read_is_crowd, false},
    {ANNOTATIONS, "segmentation", read_segmentation, false},
    {CATEGORIES, "id", read_own_id, true},
};

static stk_status begin_field(reader *r, const stk_token *key)
{
    r->field = NULL;
    for (size_t i = 0; i < STK_COUNT(fields); i++) {
        if (fields[i].list != r->list || !stk_token_is(key, fields[i].name))
            continue;
        if (r->fields_seen & 1u << i)
            return stk_fail(STK_ERROR_DATA, "`%s` is given twice", fields[i].name);
        r->fields_seen |= 1u << i;
        r->field = &fields[i];
    }
    return STK_OK;
}

static stk_status end_entry(reader *r)
{
    for (size_t i = 0; i < STK_COUNT(fields); i++)
        if (fields[i].list == r->list && fields[i].required && !(r->fields_seen & 1u << i))
            return stk_fail(STK_ERROR_DATA, "`%s` is missing", fields[i].name);
    if (r->list == IMAGES)
        STK_TRY(STK_COCO_PUSH(r->entries->images, (stk_coco_image){r->key, r->sample}));
    else if (r->list == ANNOTATIONS)
        STK_TRY(STK_COCO_PUSH(r->entries->annotations, r->annotation));
    else
        STK_TRY(STK_COCO_PUSH(r->entries->categories, r->key));
    r->key.place++;
    return STK_OK;
}

static stk_status read_in_entry(reader *r, const stk_token *token)
{
    if (token->depth == FIELD_DEPTH && token->kind == STK_TOKEN_KEY)
        return begin_field(r, token);
    if (token->depth >= FIELD_DEPTH)
        return r->field ? r->field->read(r, token) : STK_OK;
    if (token->kind == STK_TOKEN_END)
        return end_entry(r);
    if (token->kind != STK_TOKEN_OBJECT)
        return stk_refuse_token(token, "an entry", "an object");
    r->fields_seen = 0;
    r->key.offset = token->offset;
    r->sample = (stk_coco_sample){0};
    r->annotation = (stk_coco_annotation){.offset = token->offset};
    return STK_OK;
}

static stk_status begin_list(reader *r, const stk_token *key)
{
    r->key.place = 0;
    for (r->list = IMAGES; r->list < OTHER_LIST; r->list++)
        if (stk_token_is(key, list_names[r->list]))
            break;
    if (r->list != OTHER_LIST && r->lists_seen & 1u << r->list)
        return stk_fail(STK_ERROR_DATA, "`%s` is given twice", list_names[r->list]);
    r->lists_seen |= 1u << r->list;
    return STK_OK;
}

static stk_status visit(void *context, const stk_token *token)
{
    reader *r = context;

    if (token->depth == ROOT_DEPTH && token->kind != STK_TOKEN_OBJECT &&
        token->kind != STK_TOKEN_END)
        return stk_refuse_token(token, "a COCO file",
                                "an object with `images`, `annotations` and `categories`");
    if (token->depth == LIST_DEPTH && token->kind == STK_TOKEN_KEY)
        return begin_list(r, token);
    if (token->depth == ROOT_DEPTH || r->list == OTHER_LIST)
        return STK_OK;
    if (token->depth > LIST_DEPTH) {
        const stk_status status = read_in_entry(r, token);
        return status == STK_OK
                   ? STK_OK
                   : stk_error_prefix(status, "%s[%zu]: ", list_names[r->list], r->key.place);
    }
    if (token->kind == STK_TOKEN_ARRAY || token->kind == STK_TOKEN_END ||
        token->kind == STK_TOKEN_NULL)
        return STK_OK;
    return stk_refuse_token(token, list_names[r->list], "a list");
}

stk_status stk_coco_read_entries(const stk_json_stream *stream, stk_coco *coco,
                                 stk_coco_entries *entries)
{
    return stk_json_stream_visit(stream, visit, &(reader){.coco = coco, .entries = entries});
}
