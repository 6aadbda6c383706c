#include "base/arith.h"
#include "codecs/codec.h"
#include "codecs/exif.h"
#include "ops/survey/survey.h"

#include <inttypes.h>
#include <strings.h>

typedef struct {
    int64_t huge;
} check_args;

static const stk_param params[] = {
    STK_PARAM(INT, check_args, huge, .required = true,
              .doc = "An image with more pixels than this is huge."),
    {0},
};

static const struct {
    const char *extension, *format;
} names[] = {
    {".jpg", "JPEG"},      {".jpeg", "JPEG"}, {".png", "PNG"}, {".webp", "WebP"},
    {".tif", "TIFF"},      {".tiff", "TIFF"}, {".gif", "GIF"}, {".bmp", "BMP"},
    {".pnm", "PNM"},       {".ppm", "PNM"},   {".pgm", "PNM"}, {".pbm", "PNM"},
    {".jp2", "JPEG 2000"},
};

/* By EXIF orientation, from 2 on. */
static const char *const remedies[] = {
    "mirrored",
    "turned by 180 degrees",
    "flipped upside down",
    "mirrored and turned anticlockwise",
    "turned clockwise",
    "mirrored and turned clockwise",
    "turned anticlockwise",
};

static void check_name(stk_survey *survey, const char *source, const char *format)
{
    const char *extension = source ? strrchr(source, '.') : NULL;

    for (size_t i = 0; extension && i < STK_COUNT(names); i++)
        if (strcasecmp(extension, names[i].extension) == 0 && strcmp(format, names[i].format) != 0)
            stk_survey_add(survey, "misnamed", "it is named %s, but is a %s file", extension,
                           format);
}

static void check_header(stk_survey *survey, const stk_encoded_image *image, int64_t huge)
{
    const stk_codec *codec = image->codec;
    const int orientation =
        codec->read_orientation ? codec->read_orientation(image) : STK_EXIF_UPRIGHT;

    if (orientation != STK_EXIF_UPRIGHT)
        stk_survey_add(survey, "rotated", "its EXIF orientation is %d: it is to be %s", orientation,
                       remedies[orientation - 2]);
    if (image->is_cmyk)
        stk_survey_add(survey, "cmyk",
                       "the %s file is in CMYK, which is converted to RGB without a colour profile",
                       codec->name);
    if (image->height * image->width > huge)
        stk_survey_add(survey, "huge", "it has %" PRId64 "x%" PRId64 " pixels", image->width,
                       image->height);
}

/* Without the index, so that all of the file is walked with all checks. */
static stk_status check_pixels(stk_workspace *ws, stk_survey *survey,
                               const stk_encoded_image *image)
{
    stk_decoding window = stk_survey_window(ws, image);

    if (!(window.pixels = stk_scratch(ws, (size_t)(window.height * window.row_stride))))
        return STK_ERROR_MEMORY;
    const stk_status status = stk_decode_image(&window);
    if (status != STK_OK)
        return stk_survey_add_failure(survey, status);
    if (window.warning[0])
        stk_survey_add(survey, "damaged", "%s", window.warning);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const check_args *args = stk_args(ws);
    stk_survey survey = {0};
    stk_encoded_image image;

    STK_TRY(stk_survey_open(ws, &survey, &image));
    if (survey.size == 0) {
        STK_TRY(check_pixels(ws, &survey, &image));
        check_name(&survey, stk_input(ws, 0)->source, image.codec->name);
        check_header(&survey, &image, args->huge);
    }
    return stk_survey_give(ws, &survey);
}

const stk_op stk_op_check_image = {
    STK_SURVEY_OP,
    .name = "check_image",
    .doc = "Decodes a file, and gives what is wrong or unusual in it.",
    .params = params,
    .args_size = sizeof(check_args),
    .run = run,
};
