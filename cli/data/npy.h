/* Saving batches in NumPy's format. */
#ifndef CLI_DATA_NPY_H
#define CLI_DATA_NPY_H

#include <stoker/stoker.h>

/* Writes STEM.npy, or if the samples differ in shape, STEM_0000.npy and so on for each. Text goes
 * into STEM.json. */
stk_status cli_save_batch(stk_batch *batch, const char *stem);

#endif
