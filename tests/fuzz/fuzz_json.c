/* Any bytes as a JSON document. Our parser and jansson's accept the same, and give the same tree.
 */
#include "formats/json/document.h"
#include "fuzz.h"

#include <stoker/stoker.h>
#include <string.h>

/* Ours also takes UTF-16, a byte order mark, and vertical tabs and form feeds as white space. */
static bool is_beyond_the_standard(const uint8_t *bytes, size_t size)
{
    return memchr(bytes, 0, size) || memchr(bytes, '\v', size) || memchr(bytes, '\f', size) ||
           (size > 0 && bytes[0] >= 0xEF);
}

/* It limits the depth, and the length of a number. */
static bool is_past_a_limit(stk_status status)
{
    return status == STK_ERROR_LIMIT || strstr(stk_last_error(), "range of 64 bits");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    json_t *ours = NULL, *theirs = json_loadb((const char *)bytes, size, flags, NULL);
    const stk_status status = stk_parse_json(bytes, size, &ours);

    if (!is_beyond_the_standard(bytes, size))
        REQUIRE(status == STK_OK ? json_equal(ours, theirs) : !theirs || is_past_a_limit(status));
    json_decref(ours);
    json_decref(theirs);
    return 0;
}
