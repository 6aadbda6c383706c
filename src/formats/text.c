#include "formats/text.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "formats/compression.h"

#include <stoker/storage.h>

#include <errno.h>
#include <iconv.h>
#include <string.h>

/* In a whole text, `data[size]` is a zero. */
typedef struct {
    char *data;
    size_t size;
} bytes;

/* The encoding's name, or NULL if it is not UTF-16. Without a byte order mark, the zero half of an
 * ASCII character at the start tells. */
static const char *find_utf16(bytes content)
{
    if (content.size < 2)
        return NULL;
    if (content.data[0] == 0 || memcmp(content.data, "\xFE\xFF", 2) == 0)
        return "UTF-16BE";
    if (content.data[1] == 0 || memcmp(content.data, "\xFF\xFE", 2) == 0)
        return "UTF-16LE";
    return NULL;
}

bool stk_is_utf16(const void *data, size_t size)
{
    return find_utf16((bytes){(char *)data, size}) != NULL;
}

static stk_status refuse_binary(bytes content)
{
    const stk_compression *kind = stk_find_compression(content.data, content.size);

    return stk_fail(STK_ERROR_DATA, "is not text in UTF-8 or UTF-16%s%s",
                    kind ? ": it is compressed with " : "", kind ? kind->name : "");
}

/* `utf8` comes with its capacity as its size. */
static stk_status convert(const char *encoding, bytes content, bytes *utf8)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    bytes from = content, to = *utf8;

    if ((intptr_t)converter == -1 && errno == EINVAL)
        return stk_fail(STK_ERROR_IO, "is in UTF-16, and iconv cannot load its module for that: "
                                      "install glibc's gconv modules, or save it as UTF-8");
    if ((intptr_t)converter == -1)
        return stk_fail_errno("cannot be converted from UTF-16");
    iconv(converter, &from.data, &from.size, &to.data, &to.size);
    iconv_close(converter);
    utf8->size -= to.size;
    return from.size == 0 ? STK_OK : refuse_binary(content);
}

static stk_status decode(bytes *content)
{
    const char *utf16 = find_utf16(*content);

    if (utf16) {
        bytes utf8 = {.size = content->size / 2 * 3};
        STK_TRY(STK_NEW(utf8.data, utf8.size + 1));
        const stk_status status = convert(utf16, *content, &utf8);
        stk_free(content->data);
        *content = utf8;
        STK_TRY(status);
    }
    if (memchr(content->data, 0, content->size))
        return refuse_binary(*content);
    if (content->size >= 3 && memcmp(content->data, STK_UTF8_MARK, 3) == 0)
        memmove(content->data, content->data + 3, content->size - 3 + 1);
    return STK_OK;
}

/* Text has no zero among its characters. */
static bool may_be_text(bytes start)
{
    if (!find_utf16(start))
        return !memchr(start.data, 0, start.size);
    for (size_t at = 0; at + 1 < start.size; at += 2)
        if (start.data[at] == 0 && start.data[at + 1] == 0)
            return false;
    return true;
}

stk_status stk_check_text_start(const stk_file *file)
{
    char data[4096];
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
        *text = content.data;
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
