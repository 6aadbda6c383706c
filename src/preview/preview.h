/* Contact sheets.
 *
 * preview.c        choosing the outputs, and the sheet's own caption
 * pictures.c       finding the planes and the channels to show in samples of any shape
 * nodes.c          what a node of the plan does
 * normalizing.c    finding in the plan how an output was normalised
 * audio_form.c     finding there whether it is a waveform or a spectrogram
 * value_range.c    from values to levels of 8 bits
 * contact_sheet.c  laying out and drawing the tiles
 * audio_sheet.c    the same for audio
 * font.c           writing numbers
 * captions.c       writing text
 * caption_font.c   its letters */
#ifndef STK_API_PREVIEW_H
#define STK_API_PREVIEW_H

#include "kernels/convert/convert.h"
#include "plan/plan.h"

enum { STK_SHOWN_CHANNELS = 3, STK_SHOWN_FRAMES = 8 };

/* What is shown of an image, or of one frame of a clip. Steps are in elements. */
typedef struct stk_picture {
    stk_tensor elements; /* on the host, from the picture's first on */
    int64_t height, width, row_step, column_step, channel_step;
    int channels; /* 1 or 3 */
} stk_picture;

static inline double stk_picture_at(const stk_picture *picture, int64_t y, int64_t x, int channel)
{
    return stk_number_at(&picture->elements, y * picture->row_step + x * picture->column_step +
                                                 channel * picture->channel_step);
}

typedef struct stk_picture_axes {
    int y, x, channel, frame; /* all but x may be STK_NONE; y only for a waveform */
} stk_picture_axes;

/* By the layout, or else by the shapes. Samples have at least two axes. */
stk_picture_axes stk_find_picture_axes(const stk_tensor *samples, int count);
/* The most frames that a sample has; 1 for images. */
int64_t stk_most_frames(const stk_tensor *samples, int count, stk_picture_axes axes);
/* Gives `count` evenly spaced frames, from the first to the last. Of a shorter clip, it gives all
 * and then empty pictures. Takes the middle of each other axis. */
void stk_take_pictures(const stk_tensor *sample, stk_picture_axes axes, int count,
                       stk_picture *pictures);

bool stk_node_is(const stk_plan_node *node, const char *name);
bool stk_node_is_any(const stk_plan_node *node, const char *const *names);
/* Its output 0 has the last axes of its input 0, and its values or blends of them. */
bool stk_node_keeps_values(const stk_plan_node *node);
const void *stk_node_argument(const stk_plan_node *node, const char *name);

typedef enum { STK_NOT_AUDIO, STK_WAVEFORM, STK_SPECTROGRAM } stk_audio_kind;

typedef struct stk_audio_form {
    stk_audio_kind kind; /* If it is not audio, the rest means nothing. */
    enum { STK_ANY_UNIT, STK_MAGNITUDE, STK_DECIBELS } unit;
    bool is_time_major;
    stk_picture_axes axes; /* x is time, and y is frequency or a waveform's channels */
} stk_audio_form;

/* Gives one for each output. */
stk_status stk_find_audio_forms(const stk_plan *plan, stk_batch *const *outputs,
                                stk_audio_form *found);

/* For each channel, value * factor + offset. */
typedef struct stk_channel_map {
    double factor[STK_SHOWN_CHANNELS], offset[STK_SHOWN_CHANNELS];
} stk_channel_map;

#define STK_IDENTITY_MAP ((stk_channel_map){.factor = {1, 1, 1}})

typedef struct stk_normalizing {
    bool is_known; /* If not, the rest means nothing. */
    stk_channel_map undo;
    stk_type original; /* of the values before it */
    int axis; /* along which channels differ, from the end: negative; 0 if none, or not known */
} stk_normalizing;

stk_status stk_find_normalizing(const stk_plan *plan, int output, stk_normalizing *found);

typedef struct stk_value_range {
    stk_channel_map undo;
    double black, white; /* after `undo` */
    bool is_stretched;   /* so these are the least and the greatest value */
    bool is_logarithmic;
} stk_value_range;

stk_value_range stk_choose_value_range(const stk_picture *pictures, int count,
                                       const stk_normalizing *normalizing);
/* `black` and `white` are the ends of the colour map, or a waveform's bottom and top. */
stk_value_range stk_choose_audio_range(const stk_picture *pictures, int count,
                                       const stk_audio_form *form);
uint8_t stk_value_to_byte(const stk_value_range *range, double value, int channel);

typedef struct stk_canvas {
    uint8_t *pixels; /* RGB, dense */
    int height, width;
} stk_canvas;

static inline uint8_t *stk_canvas_at(const stk_canvas *canvas, int y, int x)
{
    return canvas->pixels + ((size_t)y * (size_t)canvas->width + (size_t)x) * STK_SHOWN_CHANNELS;
}

enum { STK_GAP = 4 };

/* Blank, with a gap above and to the left of that size. The caller frees the pixels. */
stk_status stk_make_sheet(stk_canvas *sheet, int height, int width);

typedef struct stk_extent {
    int height, width;
} stk_extent;

/* Of the pixels that lie under one of the tile's. */
double stk_mean_under(const stk_picture *picture, stk_extent tile, int y, int x, int channel);

typedef struct stk_sheet_contents {
    const stk_picture *pictures;      /* `frames` for each sample */
    const stk_tensor *labels, *texts; /* one for each sample, or NULL */
    int count, frames;
} stk_sheet_contents;

/* Samples of several frames get a row each. The caller frees the pixels. */
stk_status stk_draw_contact_sheet(const stk_sheet_contents *contents, const stk_value_range *range,
                                  stk_canvas *sheet);
stk_status stk_draw_audio_sheet(const stk_sheet_contents *contents, const stk_value_range *range,
                                stk_audio_kind kind, stk_canvas *sheet);

enum { STK_LETTER_HEIGHT = 10 };

/* Writes a sample's one number in white, in the middle of the `width` columns from `left` on. */
void stk_write_label(const stk_canvas *canvas, int top, int left, int width,
                     const stk_tensor *label);

enum { STK_CAPTION_ADVANCE = 6, STK_CAPTION_LINE_HEIGHT = 11, STK_MOST_CAPTION_LINES = 4 };

/* Writes text in white, and gives the number of its lines. With no canvas, it only counts them. */
int stk_write_caption(const stk_canvas *canvas, int top, int left, int width, bool is_centred,
                      const stk_tensor *text);
void stk_draw_letter(const stk_canvas *canvas, int top, int left, char letter);

#endif
