#include "codecs/jpeg/packet.h"

#include "base/arith.h"
#include "kernels/color/space.h"

#include <string.h>

/* The runs of one row that the planes meet, and the bytes that they lie in. */
typedef struct {
    const stk_huffman_point *points;
    size_t first_byte, bytes;
} row_part;

static row_part find_part(const stk_jpeg_scan *scan, const stk_jpeg_runs_job *job, int row)
{
    const stk_huffman_point *points =
        scan->points + (ptrdiff_t)(job->top + row) * scan->runs_per_row + job->first_run;
    const size_t first = (size_t)points[0].bit / 8;

    return (row_part){points, first, ((size_t)points[job->runs_per_row].bit + 7) / 8 - first};
}

static stk_jpeg_runs_job plan_runs(const stk_jpeg_scan *scan, const stk_decoding *window)
{
    const stk_jpeg_frame *frame = &scan->frame;
    const stk_jpeg_area area = stk_jpeg_area_of(frame, window);
    const int first_run = area.left / scan->run_length;

    return (stk_jpeg_runs_job){
        .planes = {.count = window->color == STK_GRAY ? 1 : frame->component_count,
                   .rows = area.rows,
                   .columns = area.columns,
                   .luma_across = frame->luma_across,
                   .luma_down = frame->luma_down},
        .top = area.top,
        .left = area.left,
        .mcu_columns = frame->mcu_columns,
        .mcu_blocks = frame->mcu_blocks,
        .restart_interval = frame->restart_interval,
        .first_run = first_run,
        .runs_per_row = (area.left + area.columns - 1) / scan->run_length + 1 - first_run,
        .run_length = scan->run_length,
    };
}

/* Along one axis: the last sample that both the image and the planes have. */
static int last_chroma(int pixels, int luma_blocks, int first_mcu, int mcus)
{
    return STK_MIN((pixels + luma_blocks - 1) / luma_blocks - 8 * first_mcu, 8 * mcus) - 1;
}

static stk_jpeg_paint_job plan_paint(const stk_jpeg_runs_job *runs, const stk_jpeg_frame *frame,
                                     const stk_decoding *window)
{
    const stk_jpeg_planes *planes = &runs->planes;

    return (stk_jpeg_paint_job){
        .planes = *planes,
        .top = (int)window->top - 8 * frame->luma_down * runs->top,
        .left = (int)window->left - 8 * frame->luma_across * runs->left,
        .height = (int)window->height,
        .width = (int)window->width,
        .last_chroma_row = last_chroma(frame->height, frame->luma_down, runs->top, planes->rows),
        .last_chroma_column =
            last_chroma(frame->width, frame->luma_across, runs->left, planes->columns),
        .channels = stk_color_channels(window->color, frame->component_count),
        .converts = window->color == STK_BGR || window->color == STK_YCBCR,
    };
}

size_t stk_jpeg_plan_packet(stk_jpeg_jobs *jobs, const stk_jpeg_scan *scan,
                            const stk_decoding *window)
{
    stk_jpeg_runs_job *runs = &jobs->runs;
    size_t bytes = 0;

    *runs = plan_runs(scan, window);
    jobs->paint = plan_paint(runs, &scan->frame, window);
    for (int row = 0; row < runs->planes.rows; row++)
        bytes += find_part(scan, runs, row).bytes;
    if (bytes > UINT32_MAX)
        return 0;
    runs->word_count = (uint32_t)(bytes / 4 + 1);
    return stk_jpeg_data_offset(runs) + 4 * (size_t)runs->word_count;
}

/* Gives the table's place in the packet. `known` has the frame's pointers to those there. */
static uint8_t add_table(stk_jpeg_packet_head *head, stk_jpeg_runs_job *job, const uint8_t **known,
                         const uint8_t *table)
{
    size_t size = STK_JPEG_LONGEST_CODE;

    for (uint8_t i = 0; i < job->table_count; i++)
        if (known[i] == table)
            return i;
    for (int i = 0; i < STK_JPEG_LONGEST_CODE; i++)
        size += table[i];
    memcpy(&head->tables[job->table_count], table, STK_MIN(size, sizeof *head->tables));
    known[job->table_count] = table;
    return job->table_count++;
}

static void fill_head(stk_jpeg_packet_head *head, stk_jpeg_jobs *jobs, const stk_jpeg_frame *frame,
                      stk_color color)
{
    const uint8_t *known[STK_JPEG_MOST_TABLES] = {0};

    memset(head, 0, sizeof *head);
    for (int c = 0; jobs->paint.converts && c < 3; c++)
        stk_fixed_row_from_rgb(head->from_rgb[c], color, c);
    for (int c = 0; c < frame->component_count; c++) {
        const stk_jpeg_component *component = &frame->components[c];
        memcpy(head->quantizers[c], component->quantizers, sizeof component->quantizers);
        jobs->runs.dc_tables[c] = add_table(head, &jobs->runs, known, component->dc_table);
        jobs->runs.ac_tables[c] = add_table(head, &jobs->runs, known, component->ac_table);
    }
}

void stk_jpeg_fill_packet(void *packet, stk_jpeg_jobs *jobs, const stk_jpeg_scan *scan,
                          stk_color color)
{
    const stk_jpeg_runs_job *job = &jobs->runs;
    stk_jpeg_run *run = (stk_jpeg_run *)((stk_jpeg_packet_head *)packet + 1);
    uint8_t *data = (uint8_t *)packet + stk_jpeg_data_offset(job);
    size_t used = 0;

    fill_head(packet, jobs, &scan->frame, color);
    for (int row = 0; row < job->planes.rows; row++) {
        const row_part part = find_part(scan, job, row);
        for (int i = 0; i < job->runs_per_row; i++, run++) {
            const stk_huffman_point *point = &part.points[i];
            run->byte = (uint32_t)(used + (size_t)point->bit / 8 - part.first_byte);
            run->bit = (uint16_t)(point->bit % 8);
            memcpy(run->dc, point->dc, sizeof run->dc);
        }
        memcpy(data + used, scan->data + part.first_byte, part.bytes);
        used += part.bytes;
    }
    memset(data + used, 0, 4 * (size_t)job->word_count - used);
}
