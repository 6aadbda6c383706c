/* The operators behind `stoker check` and `stoker index`. They take a file's bytes and do not fail
 * for what is in them, so one file never costs another its work. Their output is a vector of uint8:
 * for each finding a kind and a cause, both ended by a zero. */
#ifndef STK_OPS_SURVEY_FINDINGS_H
#define STK_OPS_SURVEY_FINDINGS_H

#include "codecs/image.h"

#include <stoker/op.h>

typedef struct stk_findings {
    char text[4096];
    size_t size;
} stk_findings;

void stk_add_finding(stk_findings *findings, const char *kind, const char *format, ...)
    STK_PRINTF(3, 4);
/* Adds the thread's last failure, as "cut" or "broken". */
void stk_add_failure(stk_findings *findings);

/* Reads the header of input 0. False, with a finding, if the image cannot be decoded. */
bool stk_open_surveyed(stk_workspace *ws, stk_findings *findings, stk_encoded_image *image);
/* The whole image in RGB, with no pixels yet. */
stk_decoding stk_surveyed_window(stk_workspace *ws, const stk_encoded_image *image);

stk_status stk_infer_findings(stk_workspace *ws);
stk_status stk_give_findings(stk_workspace *ws, const stk_findings *findings);

#define STK_SURVEY                                                                                 \
    .size = sizeof(stk_op), .min_inputs = 1, .max_inputs = 1, .outputs = 1,                        \
    .traits = STK_OP_HIDDEN | STK_OP_LOADS | STK_OP_OWN_MEMORY, .infer = stk_infer_findings

#endif
