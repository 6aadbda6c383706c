/* The header of a plain JPEG file, which is the kind that we decode ourselves: 8 bits, one
 * sequential Huffman scan, and grey or YCbCr in 4:4:4, 4:2:2, 4:4:0 or 4:2:0. */
#ifndef STK_CODECS_JPEG_FRAME_H
#define STK_CODECS_JPEG_FRAME_H

#include "codecs/image.h"

enum { STK_JPEG_MAX_COMPONENTS = 3 };

typedef struct stk_jpeg_component {
    uint16_t quantizers[64]; /* in zigzag order */
    /* Huffman tables as the file has them: 16 counts, then the symbols. They are not yet checked.
     * Components that share a table have the same pointer. */
    const uint8_t *dc_table, *ac_table;
} stk_jpeg_component;

typedef struct stk_jpeg_frame {
    int height, width;
    int component_count; /* 1 or 3 */
    stk_jpeg_component components[STK_JPEG_MAX_COMPONENTS];

    /* An MCU has luma blocks row by row, and then one block of each other component. Where
     * `luma_across` is 2, the image is more than 4 pixels wide. */
    int luma_across, luma_down; /* 1 or 2 */
    int mcu_blocks;
    int mcu_columns, mcu_rows;
    int restart_interval; /* in MCUs, or 0 */

    const uint8_t *scan; /* from the compressed data to the end of the file */
    size_t scan_size;
} stk_jpeg_frame;

/* False for any other kind of file, and for any header that is at all odd. */
bool stk_jpeg_read_frame(stk_jpeg_frame *frame, const stk_encoded_image *image);

/* Whether libjpeg would get to the end of such a file with no error: its tables are valid, and its
 * data runs to the end marker. Damage within the data is only a warning there. */
bool stk_jpeg_is_intact(const stk_jpeg_frame *frame);

/* A rectangle of MCUs. */
typedef struct stk_jpeg_area {
    int top, left, rows, columns;
} stk_jpeg_area;

/* The MCUs that a window's pixels come from, with the neighbours that upsampling reads. */
stk_jpeg_area stk_jpeg_area_of(const stk_jpeg_frame *frame, const stk_decoding *window);

#endif
