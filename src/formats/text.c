#include "formats/text.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "formats/compression.h"

#include <stoker/storage.h>

#include <string.h>

/* In a whole text, `data[size]` is a zero. */
typedef struct {
    uint8_t *data;
    size_t size;
} bytes;

/* Which byte of a UTF-16 unit is the high one, or -1 for another encoding. Without a byte order
 * mark, the zero half of an ASCII character at the start tells. */
static int utf16_high_byte(bytes content)
{
    if (content.size < 2)
        return -1;
    if (content.data[0] == 0xFE && content.data[1] == 0xFF)
        return 0;
    if (content.data[0] == 0xFF && content.data[1] == 0xFE)
        return 1;
    const uint8_t *zero = memchr(content.data, 0, 2);
    return zero ? (int)(zero - content.data) : -1;
}

bool stk_is_utf16(const void *data, size_t size)
{
    return utf16_high_byte((bytes){(uint8_t *)data, size}) >= 0;
}

static uint8_t *put_utf8(uint8_t *to, uint32_t code)
{
    static const uint8_t first_bits[] = {0, 0xC0, 0xE0, 0xF0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *to++ = (uint8_t)(first_bits[following] | code >> 6 * following);
    while (following--)
        *to++ = (uint8_t)(0x80 | (code >> 6 * following & 0x3F));
    return to;
}

static uint32_t utf16_unit(const uint8_t *at, int high_byte)
{
    return (uint32_t)at[high_byte] << 8 | at[1 - high_byte];
}

/* Whether all of the input was well formed. `utf8` has room for three bytes a unit. */
static bool utf16_to_utf8(bytes utf16, int high_byte, bytes *utf8)
{
    const uint8_t *at = utf16.data, *end = at + utf16.size;
    uint8_t *to = utf8->data;

    for (; end - at >= 2; at += 2) {
        uint32_t code = utf16_unit(at, high_byte);
        if (code >= 0xD800 && code < 0xE000) {
            const uint32_t low = end - at >= 4 ? utf16_unit(at + 2, high_byte) : 0;
            if (code >= 0xDC00 || low < 0xDC00 || low >= 0xE000)
                return false;
            code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
            at += 2;
        }
        to = put_utf8(to, code);
    }
    utf8->size = (size_t)(to - utf8->data);
    return at == end;
}

static stk_status refuse_binary(bytes content)
{
    const stk_compression *kind = stk_find_compression(content.data, content.size);

    return stk_fail(STK_ERROR_DATA, "is not text in UTF-8 or UTF-16%s%s",
                    kind ? ": it is compressed with " : "", kind ? kind->name : "");
}

static stk_status decode(bytes *content)
{
    const int high_byte = utf16_high_byte(*content);
    bool well_formed = true;

    if (high_byte >= 0) {
        bytes utf8 = {0};
        STK_TRY(STK_NEW(utf8.data, content->size / 2 * 3 + 1));
        well_formed = utf16_to_utf8(*content, high_byte, &utf8);
        stk_free(content->data);
        *content = utf8;
    }
    if (!well_formed || memchr(content->data, 0, content->size))
        return refuse_binary(*content);
    if (content->size >= 3 && memcmp(content->data, STK_UTF8_MARK, 3) == 0)
        memmove(content->data, content->data + 3, content->size - 3 + 1);
    return STK_OK;
}

/* Text has no zero among its characters. */
static bool may_be_text(bytes start)
{
    if (utf16_high_byte(start) < 0)
        return !memchr(start.data, 0, start.size);
    for (size_t at = 0; at + 1 < start.size; at += 2)
        if (utf16_unit(start.data + at, 0) == 0)
            return false;
    return true;
}

stk_status stk_check_text_start(const stk_file *file)
{
    uint8_t data[4096];
    const bytes start = {data, STK_MIN((size_t)file->size, sizeof data)};

    STK_TRY(stk_file_read(file, 0, data, (int64_t)start.size));
    return may_be_text(start) ? STK_OK
                              : stk_error_prefix(refuse_binary(start), "\"%s\" ", file->path);
}

static stk_status read_all(const stk_file *file, bytes *content)
{
    STK_TRY(stk_check_text_start(file));
    STK_TRY(stk_error_prefix(stk_check_limit(STK_LIMIT_SAMPLE_BYTES, file->size),
                             "\"%s\" is too large: ", file->path));
    content->size = (size_t)file->size;
    STK_TRY(STK_NEW(content->data, content->size + 1));
    return stk_file_read(file, 0, content->data, file->size);
}

static stk_status hand_over(stk_status status, bytes content, char **text)
{
    if (status == STK_OK)
        *text = (char *)content.data;
    else
        stk_free(content.data);
    return status;
}

stk_status stk_read_text(const stk_storage *storage, const char *path, char **text)
{
    stk_file file;
    bytes content = {0};

    STK_TRY(stk_file_open(&file, storage, path));
    stk_status status = read_all(&file, &content);
    stk_file_close(&file);
    if (status == STK_OK)
        status = stk_error_prefix(decode(&content), "\"%s\" ", path);
    return hand_over(status, content, text);
}

stk_status stk_decode_text(const void *data, size_t size, char **text)
{
    bytes content = {.size = size};

    STK_TRY(STK_NEW(content.data, size + 1));
    if (size > 0)
        memcpy(content.data, data, size);
    const stk_status status = stk_error_prefix(decode(&content), "it ");
    return hand_over(status, content, text);
}

char *stk_next_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");

    if (!*line)
        return NULL;
    *rest = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}
