#include "ops/survey/survey.h"

#include "codecs/codec.h"
#include "ops/common/scratch.h"
#include "ops/decoders/encoded_input.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { CAUSE_SIZE = 512 };

void stk_survey_add(stk_survey *survey, const char *kind, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    const size_t size = strlen(kind) + strlen(cause) + 2;
    if (size > sizeof survey->text - survey->size)
        return;
    stpcpy(stpcpy(survey->text + survey->size, kind) + 1, cause);
    survey->size += size;
}

stk_status stk_survey_add_failure(stk_survey *survey, stk_status status)
{
    if (status == STK_ERROR_MEMORY)
        return status;
    const stk_error *error = stk_last_error_info();
    stk_survey_add(survey, error->flags & STK_TRUNCATED ? "cut" : "broken", "%s", error->cause);
    return STK_OK;
}

stk_status stk_survey_add_fault(stk_survey *survey, stk_status status, const char *kind)
{
    const stk_error *error = stk_last_error_info();

    if (status != STK_ERROR_DATA && status != STK_ERROR_LIMIT)
        return status;
    if (status == STK_ERROR_LIMIT)
        kind = "oversized";
    else if (error->flags & STK_TRUNCATED)
        kind = "cut";
    stk_survey_add(survey, kind, "%s", error->cause);
    return STK_OK;
}

void stk_survey_add_measures(stk_survey *survey, int64_t first, int64_t second, int64_t frames,
                             double seconds)
{
    stk_survey_add(survey, "measured", "%" PRId64 " %" PRId64 " %" PRId64 " %lld", first, second,
                   frames, llround(1e6 * seconds));
}

stk_status stk_survey_open(stk_workspace *ws, stk_survey *survey, stk_encoded_image *image)
{
    stk_status status = STK_OK;

    if (stk_tensor_volume(stk_input(ws, 0)) == 0)
        stk_survey_add(survey, "empty", "the sample has no image, or one of 0 bytes");
    else if ((status = stk_read_encoded_input(ws, image)) != STK_OK)
        return stk_survey_add_failure(survey, status);
    else if (stk_check_image_size(image) != STK_OK)
        stk_survey_add(survey, "oversized", "%s", stk_last_error());
    return STK_OK;
}

stk_decoding stk_survey_window(stk_workspace *ws, const stk_encoded_image *image)
{
    return (stk_decoding){.image = image,
                          .height = image->height,
                          .width = image->width,
                          .color = STK_RGB,
                          .row_stride = image->width * 3,
                          .scratch = stk_codec_scratch,
                          .context = ws};
}

stk_status stk_survey_infer(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    return stk_check_encoded_input(ws);
}

stk_status stk_survey_give(stk_workspace *ws, const stk_survey *survey)
{
    stk_shape_output(ws, 0, STK_UINT8, 1, &(int64_t){(int64_t)survey->size});
    STK_TRY(stk_allocate_output(ws, 0));
    if (survey->size > 0)
        memcpy(stk_output(ws, 0)->data, survey->text, survey->size);
    return STK_OK;
}
