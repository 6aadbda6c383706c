#include "ops/survey/findings.h"

#include "codecs/codec.h"
#include "ops/decoders/encoded_input.h"

#include <stdarg.h>
#include <stdio.h>

enum { CAUSE_SIZE = 512 };

void stk_add_finding(stk_findings *findings, const char *kind, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    const size_t size = strlen(kind) + strlen(cause) + 2;
    if (size > sizeof findings->text - findings->size)
        return;
    stpcpy(stpcpy(findings->text + findings->size, kind) + 1, cause);
    findings->size += size;
}

void stk_add_failure(stk_findings *findings)
{
    stk_add_finding(findings, stk_failed_as_cut_short() ? "cut" : "broken", "%s", stk_last_error());
}

bool stk_open_surveyed(stk_workspace *ws, stk_findings *findings, stk_encoded_image *image)
{
    if (stk_tensor_volume(stk_input(ws, 0)) == 0)
        stk_add_finding(findings, "empty", "the sample has no image, or one of 0 bytes");
    else if (stk_read_encoded_input(ws, image) != STK_OK)
        stk_add_failure(findings);
    else if (stk_check_image_size(image) != STK_OK)
        stk_add_finding(findings, "oversized", "%s", stk_last_error());
    else
        return true;
    return false;
}

static void *scratch(void *ws, size_t bytes)
{
    return stk_scratch(ws, bytes);
}

stk_decoding stk_surveyed_window(stk_workspace *ws, const stk_encoded_image *image)
{
    return (stk_decoding){.image = image,
                          .height = image->height,
                          .width = image->width,
                          .color = STK_RGB,
                          .row_stride = image->width * 3,
                          .scratch = scratch,
                          .context = ws};
}

stk_status stk_infer_findings(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    return stk_check_encoded_input(ws);
}

stk_status stk_give_findings(stk_workspace *ws, const stk_findings *findings)
{
    stk_shape_output(ws, 0, STK_UINT8, 1, &(int64_t){(int64_t)findings->size});
    STK_TRY(stk_allocate_output(ws, 0));
    if (findings->size > 0)
        memcpy(stk_output(ws, 0)->data, findings->text, findings->size);
    return STK_OK;
}
