/* Whether a data set holds images or videos, by the names of its files. Nothing is decoded. */
#ifndef CLI_DATA_CENSUS_H
#define CLI_DATA_CENSUS_H

#include "data/data.h"

typedef struct cli_census {
    int64_t images, videos;
} cli_census;

/* Of a list or of shards, it counts only the first few. What cannot be read counts as nothing, and
 * is left for a reader to report. The thread's last error is lost. */
cli_census cli_take_census(const cli_data_args *args);

#endif
