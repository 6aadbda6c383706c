/* The operators behind `stoker check` and `stoker index`. They take a file's bytes and do not fail
 * for what is in them, so one file never costs another its work. Their output is a vector of uint8:
 * for each finding a kind and a cause, both ended by a zero. */
#ifndef STK_OPS_SURVEY_SURVEY_H
#define STK_OPS_SURVEY_SURVEY_H

#include "codecs/image.h"

#include <stoker/op.h>

typedef struct stk_survey {
    char text[4096];
    size_t size;
} stk_survey;

void stk_survey_add(stk_survey *survey, const char *kind, const char *format, ...) STK_PRINTF(3, 4);
/* Adds the thread's last failure, as "cut" or "broken", unless that is no fault of the file's. */
stk_status stk_survey_add_failure(stk_survey *survey, stk_status status);
/* The same for media: as "cut", "oversized" or else `kind`. It returns other failures, as of
 * storage. */
stk_status stk_survey_add_fault(stk_survey *survey, stk_status status, const char *kind);
/* For media without a fault: the kind "measured", whose cause is these four, with the last in
 * microseconds. The first two are a video's width and height, or a recording's rate and channels.
 */
void stk_survey_add_measures(stk_survey *survey, int64_t first, int64_t second, int64_t frames,
                             double seconds);

/* Reads the header of input 0. Unless the image can be decoded, it leaves a finding. */
stk_status stk_survey_open(stk_workspace *ws, stk_survey *survey, stk_encoded_image *image);
/* The whole image in RGB, with no pixels yet. */
stk_decoding stk_survey_window(stk_workspace *ws, const stk_encoded_image *image);

stk_status stk_survey_infer(stk_workspace *ws);
stk_status stk_survey_give(stk_workspace *ws, const stk_survey *survey);

#define STK_SURVEY_OP                                                                              \
    .size = sizeof(stk_op), .min_inputs = 1, .max_inputs = 1, .outputs = 1,                        \
    .traits = STK_OP_HIDDEN | STK_OP_LOADS | STK_OP_OWN_MEMORY, .infer = stk_survey_infer

#endif
