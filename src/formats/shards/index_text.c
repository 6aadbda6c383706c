#include "formats/shards/index_text.h"

#include "base/error.h"
#include "formats/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

enum { MAX_DIGITS = 18 };

bool stk_index_next_line(stk_index_text *text)
{
    for (char *line; (line = stk_next_line(&text->rest));) {
        text->line++;
        text->at = line + strspn(line, BLANKS);
        if (*text->at)
            return true;
    }
    return false;
}

size_t stk_index_skip_word(stk_index_text *text)
{
    const size_t length = strcspn(text->at, BLANKS);

    text->at += length + strspn(text->at + length, BLANKS);
    return length;
}

bool stk_index_take_number(stk_index_text *text, int64_t *number)
{
    const size_t digits = strspn(text->at, "0123456789");

    if (digits == 0 || digits > MAX_DIGITS || digits != strcspn(text->at, BLANKS))
        return false;
    *number = strtoll(text->at, NULL, 10);
    stk_index_skip_word(text);
    return true;
}

stk_status stk_error_in_index(stk_status status, const stk_members *members, int64_t line)
{
    if (status != STK_ERROR_DATA || !members->index_path)
        return status;
    if (line > 0)
        stk_error_prefix(status, "the index \"%s\", line %" PRId64 ": ", members->index_path, line);
    return stk_error_suffix(status,
                            "; if \"%s\" is stale or another file's, leave it out: no index is "
                            "needed",
                            members->index_path);
}
