#include "base/compose.h"

#include "base/alloc.h"
#include "base/error.h"

#include <string.h>

typedef struct {
    char *text;
    size_t length, capacity;
    bool has_failed;
} text_buffer;

/* Not open_memstream(): when it cannot grow, it drops bytes and reports no error. */
static ssize_t append(void *context, const char *bytes, size_t count)
{
    text_buffer *buffer = context;

    buffer->has_failed = buffer->has_failed || STK_RESERVE(buffer->text, buffer->capacity,
                                                           buffer->length + count + 1) != STK_OK;
    if (buffer->has_failed)
        return 0;
    *(char *)mempcpy(buffer->text + buffer->length, bytes, count) = '\0';
    buffer->length += count;
    return (ssize_t)count;
}

stk_status stk_compose(stk_status (*write)(FILE *out, const void *context), const void *context,
                       char **text)
{
    text_buffer buffer = {0};
    FILE *out = fopencookie(&buffer, "w", (cookie_io_functions_t){.write = append});

    if (!out)
        return stk_fail(STK_ERROR_MEMORY, "out of memory");
    append(&buffer, "", 0);
    stk_status status = write(out, context);
    stk_keep_error(true);
    fclose(out);
    stk_keep_error(false);
    if (buffer.has_failed && status == STK_OK)
        status = stk_fail(STK_ERROR_MEMORY, "out of memory");
    if (status == STK_OK)
        *text = buffer.text;
    else
        stk_free(buffer.text);
    return status;
}

stk_status stk_finish_file(FILE *out, const char *path)
{
    const bool lost = out && ferror(out);

    return !out || fclose(out) != 0 || lost ? stk_fail_errno("cannot write '%s'", path) : STK_OK;
}
