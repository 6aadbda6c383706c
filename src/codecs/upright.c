#include "codecs/upright.h"

#include "codecs/codec.h"
#include "codecs/exif.h"

stk_orientation stk_read_orientation(const stk_encoded_image *image)
{
    static const stk_orientation by_exif_number[] = {
        [2] = {.flips_x = true},
        [3] = {.flips_y = true, .flips_x = true},
        [4] = {.flips_y = true},
        [5] = {.transposes = true},
        [6] = {.flips_y = true, .transposes = true},
        [7] = {.flips_y = true, .flips_x = true, .transposes = true},
        [8] = {.flips_x = true, .transposes = true},
    };
    const stk_codec *codec = image->codec;

    return by_exif_number[codec->read_orientation ? codec->read_orientation(image)
                                                  : STK_EXIF_UPRIGHT];
}

static stk_decoding find_stored_window(const stk_decoding *window, stk_orientation orientation)
{
    stk_decoding stored = *window;

    if (orientation.transposes) {
        stored.top = window->left, stored.height = window->width;
        stored.left = window->top, stored.width = window->height;
    }
    if (orientation.flips_y)
        stored.top = stored.image->height - stored.top - stored.height;
    if (orientation.flips_x)
        stored.left = stored.image->width - stored.left - stored.width;
    stored.row_stride = stored.width * (int64_t)stk_pixel_size(&stored);
    return stored;
}

/* The window's bytes, with the axes in the stored order. */
static stk_tensor view_of(const stk_decoding *window, bool is_transposed)
{
    const int64_t pixel_size = (int64_t)stk_pixel_size(window);
    stk_tensor view = {.data = window->pixels, .type = STK_UINT8, .ndim = 3};

    view.shape[is_transposed] = window->height, view.strides[is_transposed] = window->row_stride;
    view.shape[!is_transposed] = window->width, view.strides[!is_transposed] = pixel_size;
    view.shape[2] = pixel_size, view.strides[2] = 1;
    return view;
}

static void flip(stk_tensor *view, int axis)
{
    view->data = (char *)view->data + (view->shape[axis] - 1) * view->strides[axis];
    view->strides[axis] = -view->strides[axis];
}

stk_status stk_decode_upright(stk_decoding *window, stk_orientation orientation)
{
    if (stk_is_upright(orientation))
        return stk_decode_image(window);

    stk_decoding stored = find_stored_window(window, orientation);
    stored.pixels = stk_window_scratch(window, (size_t)(stored.height * stored.row_stride));
    if (!stored.pixels)
        return STK_ERROR_MEMORY;
    STK_TRY(stk_decode_image(&stored));
    memcpy(window->warning, stored.warning, sizeof window->warning);

    const stk_tensor to = view_of(window, orientation.transposes);
    stk_tensor from = view_of(&stored, false);
    if (orientation.flips_y)
        flip(&from, 0);
    if (orientation.flips_x)
        flip(&from, 1);
    stk_tensor_copy(&to, &from);
    return STK_OK;
}
