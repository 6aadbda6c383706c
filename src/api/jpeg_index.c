#include "base/error.h"
#include "base/sized.h"
#include "codecs/index/store.h"

stk_status stk_describe_jpeg_index(stk_jpeg_index_info *info)
{
    stk_index_store *store = NULL;

    STK_TRY(STK_CHECK_SIZE(stk_jpeg_index_info, info));
    STK_TRY(stk_index_open(&store));
    const stk_jpeg_index_info full = stk_index_describe(store);
    stk_index_close(store);
    stk_narrow(info, &full);
    return STK_OK;
}
