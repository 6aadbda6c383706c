#include "base/error.h"
#include "base/sized.h"
#include "codecs/index/store.h"

stk_status stk_describe_jpeg_index_for(const stk_options *given, stk_jpeg_index_info *info)
{
    stk_index_store *store = NULL;
    stk_options options;

    STK_TRY(STK_CHECK_SIZE(stk_options, given));
    STK_TRY(STK_CHECK_SIZE(stk_jpeg_index_info, info));
    stk_widen(&options, sizeof options, given);
    STK_TRY(stk_index_open(&options, &store));
    const stk_jpeg_index_info full = stk_index_describe(store);
    stk_index_close(store);
    stk_narrow(info, &full);
    return STK_OK;
}

stk_status stk_describe_jpeg_index(stk_jpeg_index_info *info)
{
    return stk_describe_jpeg_index_for(&(stk_options){.size = sizeof(stk_options)}, info);
}
