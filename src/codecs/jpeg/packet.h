/* All that the GPU needs to decode a window of a plain JPEG file; see kernels/jpeg/jpeg_cuda.h. */
#ifndef STK_CODECS_JPEG_PACKET_H
#define STK_CODECS_JPEG_PACKET_H

#include "codecs/jpeg/scan.h"
#include "kernels/jpeg/jpeg_cuda.h"

/* The kernels' jobs, but for their addresses. */
typedef struct stk_jpeg_jobs {
    stk_jpeg_runs_job runs;
    stk_jpeg_paint_job paint;
} stk_jpeg_jobs;

/* `scan` is from stk_jpeg_survey() of the window. Gives the size of the packet, or 0 if there is
 * too much data for one. */
size_t stk_jpeg_plan_packet(stk_jpeg_jobs *jobs, const stk_jpeg_scan *scan,
                            const stk_decoding *window);

/* Completes the jobs too. */
void stk_jpeg_fill_packet(void *packet, stk_jpeg_jobs *jobs, const stk_jpeg_scan *scan,
                          stk_color color);

#endif
