/* Whether a data set holds images, videos or audio, by the names of its files. Nothing is decoded.
 */
#ifndef CLI_DATA_CENSUS_H
#define CLI_DATA_CENSUS_H

#include "data/data.h"

typedef struct cli_census {
    int64_t of[CLI_MEDIA_COUNT];
} cli_census;

/* Of a list or of shards, it counts only the first few. What cannot be read counts as nothing, and
 * is left for a reader to report. The thread's last error is lost. */
cli_census cli_take_census(const cli_data_args *args);

/* Of several that are as common, the first; so images if nothing was counted. */
cli_media cli_most_common(const cli_census *census);

#endif
