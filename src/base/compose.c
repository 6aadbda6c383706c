#include "base/compose.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/utf8.h"

#include <string.h>

typedef struct {
    char *text;
    size_t length, capacity;
    bool is_lost;
} draft;

/* Not open_memstream(): when it cannot grow, it drops bytes and reports no error. */
static ssize_t append(void *context, const char *bytes, size_t count)
{
    draft *d = context;

    d->is_lost = d->is_lost || STK_RESERVE(d->text, d->capacity, d->length + count + 1) != STK_OK;
    if (d->is_lost)
        return 0;
    *(char *)mempcpy(d->text + d->length, bytes, count) = '\0';
    d->length += count;
    return (ssize_t)count;
}

stk_status stk_compose(stk_status (*write)(FILE *out, const void *context), const void *context,
                       char **text)
{
    draft d = {0};
    FILE *out = fopencookie(&d, "w", (cookie_io_functions_t){.write = append});

    if (!out)
        return stk_fail(STK_ERROR_MEMORY, "out of memory");
    append(&d, "", 0);
    stk_status status = write(out, context);
    stk_keep_error(true);
    fclose(out);
    stk_keep_error(false);
    if (d.is_lost && status == STK_OK)
        status = stk_fail(STK_ERROR_MEMORY, "out of memory");
    if (status == STK_OK)
        *text = d.text;
    else
        stk_free(d.text);
    return status;
}

void stk_write_json_characters(FILE *out, const char *text)
{
    while (*text) {
        const int length = stk_utf8_length(text);
        if (length == 0)
            fprintf(out, "\\\\x%02x", (uint8_t)*text);
        else if ((uint8_t)*text < ' ' || *text == '"' || *text == '\\')
            fprintf(out, "\\u%04x", (uint8_t)*text);
        else
            fwrite(text, 1, (size_t)length, out);
        text += length ? length : 1;
    }
}

void stk_write_json_text(FILE *out, const char *text)
{
    fputc('"', out);
    stk_write_json_characters(out, text);
    fputc('"', out);
}

void stk_write_decimal(FILE *out, int64_t number, int places)
{
    long long one = 1;

    for (int i = 0; i < places; i++)
        one *= 10;
    fprintf(out, "%lld.%0*lld", number / one, places, number % one);
}

stk_status stk_finish_file(FILE *out, const char *path)
{
    const bool lost = out && ferror(out);

    return !out || fclose(out) != 0 || lost ? stk_fail_errno("cannot write '%s'", path) : STK_OK;
}
