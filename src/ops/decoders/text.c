#include "ops/decoders/text.h"

#include "base/utf8.h"
#include "formats/text.h"
#include "ops/decoders/encoded_input.h"

#include <string.h>

enum { MARK_BYTES = sizeof STK_UTF8_MARK - 1 };

stk_tensor *stk_shape_text(stk_workspace *ws, int64_t bytes)
{
    stk_tensor *out = stk_shape_output(ws, 0, STK_UINT8, 1, &bytes);

    stk_tensor_set_layout(out, STK_TEXT_LAYOUT);
    return out;
}

stk_status stk_check_text(const char *text, size_t bytes)
{
    const size_t good = stk_utf8_span(text, bytes);

    if (good == bytes)
        return STK_OK;
    if (good == 0 && stk_is_utf16(text, bytes))
        return stk_fail(STK_ERROR_DATA, "the text is not UTF-8: it begins as UTF-16 does");
    return stk_fail(STK_ERROR_DATA, "the text is not UTF-8: it has the byte 0x%02x at offset %zu",
                    (uint8_t)text[good], good);
}

static stk_status infer(stk_workspace *ws)
{
    stk_shape_text(ws, STK_UNKNOWN);
    return stk_check_encoded_input(ws);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);

    STK_TRY(stk_check_encoded_input(ws));
    STK_TRY(stk_check_text(in->data, stk_tensor_bytes(in)));
    const bool has_mark =
        in->shape[0] >= MARK_BYTES && memcmp(in->data, STK_UTF8_MARK, MARK_BYTES) == 0;
    char *text = has_mark ? (char *)in->data + MARK_BYTES : in->data;
    int64_t length = in->shape[0] - (has_mark ? MARK_BYTES : 0);
    while (length > 0 && text[length - 1] == '\0')
        length--;
    stk_tensor view = *stk_shape_text(ws, length);
    view.data = text;
    stk_tensor_set_dense_strides(&view);
    stk_view_output(ws, 0, 0, &view);
    return STK_OK;
}

const stk_op stk_op_decoders_text = {
    .size = sizeof(stk_op),
    .name = "decoders.text",
    .doc =
        "Gives bytes as text, which a loader hands over as a list of str. They must be UTF-8. A "
        "byte order mark is dropped, and so are zeros at the end, which pad the items of a list. "
        "All else is kept, white space and line ends too.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .traits = STK_OP_LOADS | STK_OP_OWN_MEMORY,
    .infer = infer,
    .run = run,
};
