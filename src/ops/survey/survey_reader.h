/* A survey that reads the files itself. Its arguments start with a stk_file_set_args. */
#ifndef STK_OPS_SURVEY_SURVEY_READER_H
#define STK_OPS_SURVEY_SURVEY_READER_H

#include "ops/readers/file_set.h"
#include "ops/survey/survey.h"

extern const stk_param stk_survey_file_params[];

stk_status stk_survey_infer_files(stk_workspace *ws);

/* Its time goes to decoding, so it belongs on the workers and not in the I/O stage. */
#define STK_SURVEY_READER                                                                          \
    .size = sizeof(stk_op), .outputs = 1,                                                          \
    .traits = (STK_READER_TRAITS & ~STK_OP_WAITS) | STK_OP_HIDDEN,                                 \
    .infer = stk_survey_infer_files, STK_LISTING_CALLBACKS

#endif
