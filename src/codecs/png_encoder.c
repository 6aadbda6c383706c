#include "codecs/png_encoder.h"

#include "base/alloc.h"
#include "base/error.h"

#include <errno.h>
#include <png.h>

stk_status stk_encode_png(const uint8_t *pixels, int height, int width, char **file, size_t *bytes)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = PNG_FORMAT_RGB};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    char *memory = NULL;

    STK_TRY(STK_NEW(memory, size));
    errno = 0;
    if (!png_image_write_to_memory(&image, memory, &size, false, pixels, 0, NULL)) {
        stk_free(memory);
        return errno == ENOMEM
                   ? stk_fail(STK_ERROR_MEMORY, "out of memory in the PNG encoder")
                   : stk_fail(STK_ERROR_DATA, "cannot make a PNG file: %s", image.message);
    }
    *file = memory;
    *bytes = size;
    return STK_OK;
}
