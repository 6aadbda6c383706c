#include "formats/npy.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "tensor/type.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = sizeof MAGIC - 1, VERSION_END = MAGIC_SIZE + 2, LONGEST_HEADER = 1 << 20 };

/* A stretch of the header, which is a Python dictionary. */
typedef struct {
    const char *start, *at, *end;
} cursor;

typedef struct {
    const char *at;
    int length;
} word;

static bool starts_with(const void *bytes, int64_t size, const char *text)
{
    return size >= (int64_t)strlen(text) && memcmp(bytes, text, strlen(text)) == 0;
}

static stk_status refuse_other_format(const uint8_t *bytes, int64_t size)
{
    if (size == 0)
        return stk_fail(STK_ERROR_DATA, "expected an npy file, but it is empty");
    if (starts_with(bytes, size, "PK"))
        return stk_fail(STK_ERROR_DATA, "expected an npy file, but got a zip archive; if np.savez "
                                        "wrote it, unzip it to get an npy file for each array");
    return stk_fail(STK_ERROR_DATA,
                    "expected an npy file, which starts with \\x93NUMPY, but got %" PRId64
                    " bytes that start otherwise",
                    size);
}

static int text_start(const uint8_t *bytes)
{
    return VERSION_END + (bytes[MAGIC_SIZE] == 1 ? 2 : 4);
}

stk_status stk_npy_measure(const void *start, int64_t file_size, int64_t *header_size)
{
    const uint8_t *bytes = start;
    int64_t length = 0;

    if (!starts_with(bytes, file_size, MAGIC))
        return refuse_other_format(bytes, file_size);
    if (file_size >= STK_NPY_PREFIX) {
        if (bytes[MAGIC_SIZE] < 1 || bytes[MAGIC_SIZE] > 3 || bytes[MAGIC_SIZE + 1] != 0)
            return stk_fail(STK_ERROR_DATA,
                            "npy files of versions 1.0 to 3.0 can be read; got %d.%d",
                            bytes[MAGIC_SIZE], bytes[MAGIC_SIZE + 1]);
        for (int i = text_start(bytes) - 1; i >= VERSION_END; i--)
            length = length << 8 | bytes[i];
        *header_size = text_start(bytes) + length;
    }
    if (file_size < STK_NPY_PREFIX || file_size < *header_size)
        return stk_fail(STK_ERROR_DATA,
                        "the npy file is cut short: it ends in its header, at offset %" PRId64,
                        file_size);
    if (length > LONGEST_HEADER)
        return stk_fail(STK_ERROR_DATA, "the npy header is damaged: it claims %" PRId64 " bytes",
                        length);
    return STK_OK;
}

static stk_status expected(const cursor *c, const char *what)
{
    return stk_fail(STK_ERROR_DATA, "the npy header is damaged: expected %s at offset %td", what,
                    c->at - c->start);
}

static void skip_blanks(cursor *c)
{
    while (c->at < c->end && *c->at && strchr(" \t\r\n", *c->at))
        c->at++;
}

/* Moves past `text` if that is next. */
static bool take(cursor *c, const char *text)
{
    skip_blanks(c);
    if (!starts_with(c->at, c->end - c->at, text))
        return false;
    c->at += strlen(text);
    return true;
}

static stk_status take_string(cursor *c, word *string)
{
    if (!take(c, "'") && !take(c, "\""))
        return expected(c, "a string");
    const char quote = c->at[-1];

    string->at = c->at;
    while (c->at < c->end && *c->at != quote && *c->at >= ' ' && *c->at <= '~')
        c->at++;
    if (c->at == c->end || *c->at != quote)
        return expected(c, "the end of a string");
    string->length = (int)(c->at++ - string->at);
    return STK_OK;
}

static bool is(word string, const char *text)
{
    return (size_t)string.length == strlen(text) && starts_with(string.at, string.length, text);
}

static stk_type type_of(word code)
{
    static const char *const codes[STK_TYPE_COUNT] = {
        [STK_UINT8] = "u1",   [STK_UINT16] = "u2",  [STK_UINT32] = "u4",  [STK_UINT64] = "u8",
        [STK_INT8] = "i1",    [STK_INT16] = "i2",   [STK_INT32] = "i4",   [STK_INT64] = "i8",
        [STK_FLOAT16] = "f2", [STK_FLOAT32] = "f4", [STK_FLOAT64] = "f8", [STK_BOOL] = "b1",
    };

    for (int type = 0; type < STK_TYPE_COUNT; type++)
        if (is(code, codes[type]))
            return (stk_type)type;
    return is(code, "?") ? STK_BOOL : STK_NO_TYPE;
}

static stk_status take_type(cursor *c, stk_npy *npy)
{
    const char foreign = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
    word name = {"", 0};

    if (take(c, "["))
        return stk_fail(STK_ERROR_DATA, "the npy file holds a structured array; save each of its "
                                        "fields as an array of its own");
    STK_TRY(take_string(c, &name));
    const int ordered = name.length > 0 && strchr("<>|=", name.at[0]);
    const word code = {name.at + ordered, name.length - ordered};

    if (starts_with(code.at, code.length, "O"))
        return stk_fail(STK_ERROR_DATA, "the npy file holds pickled Python objects, which are "
                                        "never loaded; save an array of numbers instead");
    npy->array.type = type_of(code);
    if (npy->array.type == STK_NO_TYPE)
        return stk_fail(STK_ERROR_DATA,
                        "an npy file must hold bools, or integers or floats of up to 64 bits; "
                        "got the dtype '%.*s'",
                        STK_MIN(name.length, 40), name.at);
    npy->swapped = name.at[0] == foreign && stk_type_size(npy->array.type) > 1;
    return STK_OK;
}

static stk_status take_order(cursor *c, stk_npy *npy)
{
    npy->fortran_order = take(c, "True");
    return npy->fortran_order || take(c, "False") ? STK_OK : expected(c, "True or False");
}

static stk_status take_extent(cursor *c, int64_t *extent)
{
    skip_blanks(c);
    const char *first = c->at;

    for (*extent = 0; c->at < c->end && *c->at >= '0' && *c->at <= '9'; c->at++)
        if (!stk_checked_mul(*extent, 10, extent) ||
            !stk_checked_add(*extent, *c->at - '0', extent))
            return expected(c, "an extent that fits in 63 bits");
    if (c->at == first)
        return expected(c, "an extent");
    take(c, "L"); /* Python 2 wrote one after a long integer. */
    return STK_OK;
}

static stk_status take_shape(cursor *c, stk_npy *npy)
{
    int ndim = 0;

    if (!take(c, "("))
        return expected(c, "a tuple");
    for (bool parted = true; !take(c, ")"); parted = take(c, ","), ndim++) {
        if (!parted)
            return expected(c, "a comma or the end of the shape");
        STK_TRY(take_extent(c, &npy->array.shape[STK_MIN(ndim, STK_MAX_RANK - 1)]));
    }
    STK_TRY(stk_error_prefix(stk_check_limit(STK_LIMIT_RANK, ndim), "in the npy header: "));
    npy->array.ndim = ndim;
    return STK_OK;
}

static const struct {
    const char *key;
    stk_status (*take_value)(cursor *c, stk_npy *npy);
} entries[] = {{"descr", take_type}, {"fortran_order", take_order}, {"shape", take_shape}};

static stk_status take_entry(cursor *c, stk_npy *npy, bool seen[])
{
    word key = {"", 0};

    STK_TRY(take_string(c, &key));
    for (size_t i = 0; i < STK_COUNT(entries); i++)
        if (is(key, entries[i].key)) {
            seen[i] = true;
            return take(c, ":") ? entries[i].take_value(c, npy) : expected(c, "a colon");
        }
    c->at = key.at;
    return expected(c, "descr, fortran_order or shape");
}

static stk_status take_dictionary(cursor *c, stk_npy *npy)
{
    bool seen[STK_COUNT(entries)] = {false};

    if (!take(c, "{"))
        return expected(c, "a dictionary");
    for (bool parted = true; !take(c, "}"); parted = take(c, ",")) {
        if (!parted)
            return expected(c, "a comma or the end of the dictionary");
        STK_TRY(take_entry(c, npy, seen));
    }
    for (size_t i = 0; i < STK_COUNT(entries); i++)
        if (!seen[i])
            return expected(c, entries[i].key);
    skip_blanks(c);
    return c->at == c->end ? STK_OK : expected(c, "only blanks");
}

static stk_status lay_out(stk_npy *npy, int64_t file_size)
{
    stk_tensor *array = &npy->array;
    int64_t bytes = (int64_t)stk_type_size(array->type);
    bool empty = false;

    for (int i = 0; i < array->ndim; i++) {
        const int axis = npy->fortran_order ? i : array->ndim - 1 - i;

        array->strides[axis] = bytes;
        empty |= array->shape[axis] == 0;
        if (!stk_checked_mul(bytes, STK_MAX(array->shape[axis], 1), &bytes))
            return stk_fail(STK_ERROR_DATA,
                            "the npy header is damaged: no file is large enough for its shape");
    }
    if (!empty && bytes > file_size - npy->offset)
        return stk_fail(STK_ERROR_DATA,
                        "the npy file is cut short: its array takes %" PRId64
                        " bytes from offset %" PRId64 ", but it ends at offset %" PRId64,
                        bytes, npy->offset, file_size);
    return STK_OK;
}

stk_status stk_npy_parse(const void *start, int64_t file_size, stk_npy *npy)
{
    const char *text = start;

    *npy = (stk_npy){0};
    STK_TRY(stk_npy_measure(start, file_size, &npy->offset));
    STK_TRY(take_dictionary(&(cursor){text, text + text_start(start), text + npy->offset}, npy));
    return lay_out(npy, file_size);
}

/* NumPy takes any byte but 0 for True. */
bool stk_npy_is_native(const stk_npy *npy)
{
    return !npy->swapped && npy->array.type != STK_BOOL;
}

#define SWAP_EACH(bits, at, end)                                                                   \
    for (uint##bits##_t element; (at) < (end); (at) += sizeof element) {                           \
        memcpy(&element, (at), sizeof element);                                                    \
        element = __builtin_bswap##bits(element);                                                  \
        memcpy((at), &element, sizeof element);                                                    \
    }

void stk_npy_make_native(const stk_npy *npy, void *elements, int64_t bytes)
{
    uint8_t *at = elements, *const end = at + bytes;

    if (stk_npy_is_native(npy))
        return;
    switch (stk_type_size(npy->array.type)) {
    case 1:
        for (; at < end; at++)
            *at = *at != 0;
        break;
    case 2:
        SWAP_EACH(16, at, end)
        break;
    case 4:
        SWAP_EACH(32, at, end)
        break;
    default:
        SWAP_EACH(64, at, end)
    }
}
