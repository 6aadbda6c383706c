/* The classes of a data set. */
#ifndef STOKER_CLASSES_H
#define STOKER_CLASSES_H

#include <stoker/stoker.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The names that a reader's labels stand for, in the order of those: of class folders, or of a
 * list whose labels are names. Other readers have none. They last as long as the pipeline. */
STK_API stk_status stk_pipeline_class_names(const stk_pipeline *pipeline, const char *reader,
                                            stk_strings *names);

#ifdef __cplusplus
}
#endif
#endif
