/* The first frame of a GIF file, through giflib. Around a frame that is smaller than the screen
 * lies the transparent colour, or else the palette's first. */
#include "base/arith.h"
#include "base/error.h"
#include "codecs/codec.h"
#include "codecs/palette.h"

#include <gif_lib.h>

typedef struct {
    GifFileType *gif;
    stk_encoded_image image;
    size_t position;
    bool is_cut;
    int transparent; /* an index, or NO_TRANSPARENT_COLOR */
} reader;

/* The rows of a frame, in the order in which they are stored. A step of 0 ends the list. */
typedef struct {
    int first, step;
} pass;

static const pass in_order[] = {{0, 1}, {0, 0}};
static const pass interlaced[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 0}};

static bool probe(const uint8_t *bytes, size_t size)
{
    return STK_HAS_MAGIC(bytes, size, 0, "GIF87a") || STK_HAS_MAGIC(bytes, size, 0, "GIF89a");
}

static int on_read(GifFileType *gif, GifByteType *to, int wanted)
{
    reader *r = gif->UserData;
    const size_t count = STK_MIN((size_t)wanted, r->image.size - r->position);

    memcpy(to, r->image.bytes + r->position, count);
    r->position += count;
    r->is_cut |= count < (size_t)wanted;
    return (int)count;
}

static stk_status fail(const reader *r, int error)
{
    if (r->is_cut)
        return stk_fail_cut_short(&r->image);
    if (error == D_GIF_ERR_NOT_ENOUGH_MEM)
        return stk_fail_decoder_memory(&r->image);
    const char *text = GifErrorString(error);
    return stk_fail_damaged(&r->image, "%s", text ? text : "its frame is malformed");
}

static bool read_extension(reader *r)
{
    int code;
    GifByteType *block; /* its length, then its bytes */
    GraphicsControlBlock control;

    if (!DGifGetExtension(r->gif, &code, &block))
        return false;
    if (code == GRAPHICS_EXT_FUNC_CODE && block &&
        DGifExtensionToGCB(block[0], block + 1, &control))
        r->transparent = control.TransparentColor;
    while (block)
        if (!DGifGetExtensionNext(r->gif, &block))
            return false;
    return true;
}

static stk_status find_frame(reader *r)
{
    for (;;) {
        GifRecordType type;
        /* A stray byte between records does no harm. */
        if (!DGifGetRecordType(r->gif, &type) && r->is_cut)
            return stk_fail_cut_short(&r->image);
        if (type == IMAGE_DESC_RECORD_TYPE)
            return DGifGetImageDesc(r->gif) ? STK_OK : fail(r, r->gif->Error);
        if (type == TERMINATE_RECORD_TYPE)
            return stk_fail_damaged(&r->image, "it has no frame");
        if (type == EXTENSION_RECORD_TYPE && !read_extension(r))
            return fail(r, r->gif->Error);
    }
}

static stk_status open_file(reader *r)
{
    int error = 0;
    r->transparent = NO_TRANSPARENT_COLOR;
    r->gif = DGifOpen(r, on_read, &error);
    if (!r->gif)
        return fail(r, error);
    STK_TRY(find_frame(r));

    const GifImageDesc *frame = &r->gif->Image;
    if (frame->Height == 0 || frame->Width == 0)
        return stk_fail_damaged(&r->image, "its frame has a height or width of 0");
    r->image.height = STK_MAX(r->gif->SHeight, frame->Top + frame->Height);
    r->image.width = STK_MAX(r->gif->SWidth, frame->Left + frame->Width);
    r->image.channels = r->transparent == NO_TRANSPARENT_COLOR ? 3 : 4;
    r->image.has_palette = true;
    return STK_OK;
}

static void read_palette(const reader *r, stk_palette *palette)
{
    const ColorMapObject *map = r->gif->Image.ColorMap ? r->gif->Image.ColorMap : r->gif->SColorMap;

    stk_clear_palette(palette);
    for (int i = 0; i < (map ? map->ColorCount : STK_PALETTE_SIZE); i++) {
        palette->colors[i][0] = map ? map->Colors[i].Red : (uint8_t)i;
        palette->colors[i][1] = map ? map->Colors[i].Green : (uint8_t)i;
        palette->colors[i][2] = map ? map->Colors[i].Blue : (uint8_t)i;
    }
    if (r->transparent != NO_TRANSPARENT_COLOR)
        palette->colors[r->transparent][3] = 0;
}

/* Reads all of the frame, as only that shows whether it is whole. */
static bool draw_frame(const reader *r, const stk_decoding *window, stk_pixel_format format,
                       uint8_t *row)
{
    const GifImageDesc *frame = &r->gif->Image;

    for (const pass *p = frame->Interlace ? interlaced : in_order; p->step; p++) {
        for (int y = p->first; y < frame->Height; y += p->step) {
            if (!DGifGetLine(r->gif, row, frame->Width))
                return false;
            stk_put_pixels(window, frame->Top + y, frame->Left, frame->Width, row, format);
        }
    }
    return true;
}

static stk_status read_pixels(const reader *r, stk_decoding *window)
{
    const size_t width = (size_t)r->image.width;
    uint8_t *row = stk_window_scratch(window, width);
    if (!row)
        return STK_ERROR_MEMORY;

    stk_palette palette;
    read_palette(r, &palette);
    if (r->gif->Image.Height < r->image.height || r->gif->Image.Width < r->image.width) {
        memset(row, r->transparent == NO_TRANSPARENT_COLOR ? 0 : r->transparent, width);
        for (int64_t y = 0; y < window->height; y++)
            stk_put_row(window, window->top + y, row, stk_indices_into(&palette));
    }
    if (draw_frame(r, window, stk_indices_into(&palette), row))
        return STK_OK;
    return r->is_cut ? stk_end_early(window) : fail(r, r->gif->Error);
}

static stk_status read_header(stk_encoded_image *image)
{
    reader r = {.image = *image};
    const stk_status status = open_file(&r);
    *image = r.image;
    DGifCloseFile(r.gif, NULL);
    return status;
}

static stk_status decode(stk_decoding *window)
{
    reader r = {.image = *window->image};
    stk_status status = open_file(&r);
    if (status == STK_OK)
        status = read_pixels(&r, window);
    DGifCloseFile(r.gif, NULL);
    return status;
}

const stk_codec stk_codec_gif = {
    .name = "GIF",
    .probe = probe,
    .read_header = read_header,
    .decode = decode,
};
