#include "ops/survey/survey_reader.h"

#include "ops/common/arguments.h"

const stk_param stk_survey_file_params[] = {
    STK_PARAM(STRING, stk_file_set_args, file_root, .optional = true,
              .doc = "As for `readers.file`."),
    STK_PARAM(STRING, stk_file_set_args, file_list, .optional = true,
              .doc = "As for `readers.file`. Of a video, only the frames in a row's range are "
                     "decoded."),
    STK_PARAM(STRINGS, stk_file_set_args, files, .optional = true,
              .doc = "The paths or addresses to read."),
    STK_PARAM(STRINGS, stk_file_set_args, file_filters, .optional = true,
              .doc = "Shell patterns for the names of the files to take from `file_root`."),
    STK_ALL_OF(stk_file_set_params),
    {0},
};

stk_status stk_survey_infer_files(stk_workspace *ws)
{
    const stk_file_set_args *files = stk_args(ws);

    STK_TRY(stk_listing_check(ws, files->file_root, files->file_list, &files->files));
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    return stk_check_file_set(ws, files, files->label_texts.count > 0, "files");
}
