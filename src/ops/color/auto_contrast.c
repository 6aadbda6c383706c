/* auto_contrast: stretches each channel over all levels. */
#include "base/arith.h"
#include "kernels/color/enhance.h"
#include "ops/color/picture.h"

typedef struct {
    int64_t channels;
} stretch_job;

static stk_status setup(stk_workspace *ws)
{
    STK_TRY(stk_describe_picture(ws));
    ((stretch_job *)stk_job(ws))->channels = stk_picture_channels(stk_input(ws, 0));
    return STK_OK;
}

/* With Pillow's rounding errors, by which `high` may become 254. */
static void stretch(stk_byte_table *table, int low, int high)
{
    const double scale = low < high ? 255.0 / (high - low) : 1;
    const double shift = low < high ? -low * scale : 0;

    for (int level = 0; level <= UINT8_MAX; level++) {
        const int stretched = (int)(level * scale + shift);

        table->at[level] = (uint8_t)STK_CLAMP(stretched, 0, UINT8_MAX);
    }
}

static void map_frame(const void *job, int64_t frame, void *to, const void *from, int64_t count)
{
    const int64_t channels = ((const stretch_job *)job)->channels, pixels = count / channels;
    stk_byte_table tables[3];
    uint8_t low[3], high[3];

    (void)frame;
    stk_enhance_kernels_for(stk_simd_level())->find_range(low, high, from, pixels, channels);
    for (int64_t channel = 0; channel < channels; channel++)
        stretch(&tables[channel], low[channel], high[channel]);
    stk_lookup_channels(to, from, pixels, channels, tables);
}

static stk_status run(stk_workspace *ws)
{
    return stk_map_frames(ws, map_frame);
}

const stk_op stk_op_auto_contrast = {
    .size = sizeof(stk_op),
    .name = "auto_contrast",
    .doc = "Stretches each channel of each frame to run from 0 to 255, exactly as Pillow's "
           "ImageOps.autocontrast does. A flat channel is unchanged." STK_PICTURE_DOC,
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .job_size = sizeof(stretch_job),
    .infer = stk_describe_picture,
    .setup = setup,
    .run = run,
};
