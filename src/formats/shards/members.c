#include "formats/shards/members.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"

#include <stdarg.h>
#include <stdio.h>

stk_status stk_members_create(const char *path, int64_t start, stk_members **made)
{
    stk_members *members = NULL;

    STK_TRY(STK_NEW(members, 1));
    *members = (stk_members){.references = 1, .path = path};
    if (STK_RESERVE(members->starts, members->start_capacity, 1) != STK_OK) {
        stk_free(members);
        return STK_ERROR_MEMORY;
    }
    members->starts[0] = start;
    *made = members;
    return STK_OK;
}

void stk_members_release(stk_members *members)
{
    if (!members || atomic_fetch_sub(&members->references, 1) > 1)
        return;
    stk_error_free(members->error);
    stk_free(members->starts);
    stk_free(members->notes);
    stk_free(members->note_places);
    stk_free(members->warning);
    stk_free(members->extensions);
    stk_free(members);
}

stk_status stk_members_add(stk_members *members, int64_t end)
{
    STK_TRY(STK_RESERVE(members->starts, members->start_capacity, members->count + 2));
    members->starts[++members->count] = end;
    return STK_OK;
}

stk_status stk_members_warn(stk_members *members, const char *format, ...)
{
    char text[STK_MESSAGE_SIZE / 4];
    va_list args;

    if (members->warning)
        return STK_OK;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    stk_hide_secrets(text); /* The cache may keep it. */
    members->warning = stk_strdup(text);
    return members->warning ? STK_OK : STK_ERROR_MEMORY;
}

uint64_t stk_hash_shard_name(uint64_t hash, const char *path)
{
    const char *end = stk_find_query(path), *slash = memrchr(path, '/', (size_t)(end - path));
    const char *name = slash ? slash + 1 : path;

    return stk_hash_text(stk_hash_bytes(hash, name, (size_t)(end - name)), "");
}
