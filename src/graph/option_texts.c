#include "graph/option_texts.h"

#include "base/alloc.h"
#include "base/error.h"

static stk_status copy(const char **text, char **kept)
{
    if (!*text)
        return STK_OK;
    *text = *kept = stk_strdup(*text);
    return *kept ? STK_OK : STK_ERROR_MEMORY;
}

stk_status stk_copy_option_texts(stk_options *options, stk_option_texts *copies)
{
    STK_TRY(copy(&options->jpeg_index, &copies->jpeg_index));
    STK_TRY(copy(&options->cache, &copies->cache));
    return copy(&options->jpeg_index_group, &copies->jpeg_index_group);
}

void stk_free_option_texts(const stk_option_texts *copies)
{
    stk_free(copies->jpeg_index);
    stk_free(copies->jpeg_index_group);
    stk_free(copies->cache);
}
