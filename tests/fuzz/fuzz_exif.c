/* The EXIF parser, on its own and as the codecs reach it. The input is EXIF data or a whole file.
 */
#include "codecs/exif.h"
#include "codecs/upright.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const int number = stk_exif_orientation(bytes, size);
    stk_encoded_image image;

    REQUIRE(number >= 1 && number <= 8);
    if (stk_read_image_header(&image, bytes, size) == STK_OK) {
        int64_t upright[2];
        stk_upright_size(&image, stk_read_orientation(&image), upright);
        REQUIRE(upright[0] + upright[1] == image.height + image.width);
    }
    return 0;
}
