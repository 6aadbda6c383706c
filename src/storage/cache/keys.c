/* Keys, and the names of their files. */
#include "kernels/checksum/content_hash.h"
#include "storage/cache/internal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define KEY_FORMAT "%016" PRIx64 "%016" PRIx64

enum { KEY_DIGITS = 32 };

stk_cache_key stk_cache_key_of(const void *data, size_t bytes)
{
    uint64_t hash[2];

    stk_content_hash_for(stk_simd_level())(data, bytes, hash);
    return (stk_cache_key){.high = hash[1], .low = hash[0]};
}

stk_cache_name stk_cache_segment_name(stk_cache_key key, int64_t segment)
{
    stk_cache_name name;

    snprintf(name.text, sizeof name.text, KEY_FORMAT "-%" PRIx64 ".pages", key.high, key.low,
             (uint64_t)segment);
    return name;
}

stk_cache_name stk_cache_record_name(stk_cache_key key)
{
    stk_cache_name name;

    snprintf(name.text, sizeof name.text, KEY_FORMAT ".record", key.high, key.low);
    return name;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789abcdef");
}

stk_cache_file_kind stk_cache_kind_of(const char *name)
{
    if (strlen(name) >= STK_CACHE_NAME_SIZE || count_digits(name) != KEY_DIGITS)
        return STK_CACHE_FOREIGN;
    const char *rest = name + KEY_DIGITS;
    if (strcmp(rest, ".record") == 0)
        return STK_CACHE_RECORD;
    const size_t digits = *rest == '-' ? count_digits(rest + 1) : 0;
    return digits > 0 && strcmp(rest + 1 + digits, ".pages") == 0 ? STK_CACHE_SEGMENT
                                                                  : STK_CACHE_FOREIGN;
}
