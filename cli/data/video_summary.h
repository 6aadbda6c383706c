/* The sizes, lengths and frame rates of the videos that a check has decoded. */
#ifndef CLI_DATA_VIDEO_SUMMARY_H
#define CLI_DATA_VIDEO_SUMMARY_H

#include <jansson.h>
#include <stoker/types.h>

/* It starts as zeros. */
typedef struct cli_video_summary {
    struct cli_video *at;
    size_t count, capacity;
} cli_video_summary;

/* `measures` are as in src/ops/survey/video_checks.h. */
stk_status cli_add_video(cli_video_summary *summary, const char *measures);
void cli_free_video_summary(cli_video_summary *summary);

/* Gives JSON's null if there are no videos, and NULL if memory runs out. It reorders them. */
json_t *cli_describe_videos(cli_video_summary *summary);
void cli_print_videos(const json_t *description);

#endif
