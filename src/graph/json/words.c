#include "base/error.h"
#include "base/spelling.h"
#include "graph/json/json.h"

#include <string.h>

const char *const stk_concurrency_words[] = {"full", "backend", "none", NULL};
const char *const stk_queue_policy_words[] = {"fully_buffered", "backend_change", "output_only",
                                              NULL};
const char *const stk_stream_policy_words[] = {"per_backend", "single", "per_operator", NULL};
const char *const stk_type_words[] = {"uint8",   "uint16", "uint32", "uint64",  "int8",
                                      "int16",   "int32",  "int64",  "float16", "float32",
                                      "float64", "bool",   NULL};

static const char *const interp_words[] = {"nearest",    "linear",   "cubic", "lanczos3",
                                           "triangular", "gaussian", NULL};
static const char *const color_words[] = {"rgb", "bgr", "gray", "ycbcr", "any", NULL};

const char *const *stk_words_for(const stk_param *param)
{
    switch (param->kind) {
    case STK_PARAM_TYPE:
        return stk_type_words;
    case STK_PARAM_INTERP:
        return interp_words;
    case STK_PARAM_COLOR:
        return color_words;
    default:
        return NULL;
    }
}

stk_status stk_read_word(const char *const *words, const char *word, int *place)
{
    stk_suggestion guess = {.typed = word};

    for (*place = 0; words[*place]; ++*place) {
        if (!strcmp(words[*place], word))
            return STK_OK;
        stk_guess_consider(&guess, words[*place]);
    }
    return stk_guess_suggest(&guess,
                             stk_fail(STK_ERROR_DATA, "'%s' is not a word such as '%s' or '%s'",
                                      word, words[0], words[1]));
}
