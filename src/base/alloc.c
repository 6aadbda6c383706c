#include "base/alloc.h"

#include "base/arith.h"
#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory, size_t count, size_t size)
{
    if (memory)
        return memory;
    stk_fail(STK_ERROR_MEMORY, "out of memory: %.0f bytes are needed",
             (double)count * (double)size);
    errno = ENOMEM; /* which posix_memalign() need not set */
    return NULL;
}

void *stk_calloc(size_t count, size_t size)
{
    return checked(calloc(STK_MAX(count, 1), STK_MAX(size, 1)), count, size);
}

void *stk_aligned_alloc(size_t bytes)
{
    void *memory = NULL;
    const int failed = posix_memalign(&memory, STK_CACHE_LINE, STK_MAX(bytes, 1));
    return checked(failed ? NULL : memory, 1, bytes);
}

char *stk_strdup(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = stk_calloc(size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void stk_free(const void *memory)
{
    free((void *)memory);
}

stk_status stk_reserve(void *array_pointer, size_t *capacity, size_t needed, size_t element_size)
{
    if (needed <= *capacity)
        return STK_OK;
    const size_t count = STK_MAX(needed, *capacity + *capacity / 2 + 4);
    void *array;
    memcpy(&array, array_pointer, sizeof array);
    array = checked(reallocarray(array, count, element_size), count, element_size);
    if (!array)
        return STK_ERROR_MEMORY;
    memcpy(array_pointer, &array, sizeof array);
    *capacity = count;
    return STK_OK;
}
