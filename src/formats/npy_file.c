#include "formats/npy_file.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "tensor/tensor.h"

enum {
    USUAL_HEADER = 512,
    /* Reading this many unwanted bytes costs about as much as asking for another read. */
    WIDEST_GAP = 16 << 10,
};

static stk_status read_long_header(const stk_file *file, int64_t size, stk_npy *npy)
{
    char *header;

    STK_TRY(STK_NEW(header, size));
    stk_status status = stk_file_read(file, 0, header, size);
    int64_t size_now = 0;
    if (status == STK_OK)
        status = stk_npy_measure(header, size, &size_now); /* The file may have been rewritten. */
    if (status == STK_OK)
        status = stk_npy_parse(header, file->size, npy);
    stk_free(header);
    return status;
}

stk_status stk_npy_read_header(const stk_file *file, stk_npy *npy)
{
    char header[USUAL_HEADER];
    int64_t size = 0;

    STK_TRY(stk_file_read(file, 0, header, STK_MIN(file->size, USUAL_HEADER)));
    STK_TRY(stk_npy_measure(header, file->size, &size));
    return size > USUAL_HEADER ? read_long_header(file, size, npy)
                               : stk_npy_parse(header, file->size, npy);
}

typedef struct {
    const stk_file *file;
    const stk_npy *npy;
    void *buffer;
} source;

/* Part of the region, in the file and in memory. Its axes are in the file's order. */
typedef struct {
    int64_t offset;
    stk_tensor from, to;
} part;

/* How many bytes lie from the first element to the last, along the axes from `first` on. */
static int64_t span_of(const stk_tensor *view, int first)
{
    int64_t span = (int64_t)stk_type_size(view->type);

    for (int axis = first; axis < view->ndim; axis++)
        span += (view->shape[axis] - 1) * view->strides[axis];
    return span;
}

static stk_status read_elements(const source *s, int64_t offset, void *to, int64_t bytes)
{
    STK_TRY(stk_file_read(s->file, offset, to, bytes));
    stk_npy_make_native(s->npy, to, bytes);
    return STK_OK;
}

static stk_status read_with_gaps(const source *s, part p)
{
    p.from.data = s->buffer;
    STK_TRY(read_elements(s, p.offset, s->buffer, span_of(&p.from, 0)));
    stk_tensor_copy(&p.to, &p.from);
    return STK_OK;
}

/* Gaps only widen outwards, so the outermost axis that has any decides how to go on. */
static stk_status read_part(const source *s, const part *whole)
{
    const stk_tensor *from = &whole->from;
    const int64_t span = span_of(from, 0);
    int axis = 0;

    while (axis < from->ndim && from->shape[axis] == 1)
        axis++;
    if (axis == from->ndim || (stk_tensor_is_dense(from) && stk_tensor_is_dense(&whole->to)))
        return read_elements(s, whole->offset, whole->to.data, span);

    const int64_t stride = from->strides[axis], extent = from->shape[axis];
    const bool close_together = stride - span_of(from, axis + 1) <= WIDEST_GAP;
    if (close_together && span <= STK_NPY_BUFFER_SIZE)
        return read_with_gaps(s, *whole);

    const int64_t step = close_together ? STK_MAX(STK_NPY_BUFFER_SIZE / stride, 1) : 1;
    for (int64_t start = 0; start < extent; start += step) {
        part next = *whole;

        next.offset += start * stride;
        next.from.shape[axis] = STK_MIN(step, extent - start);
        stk_tensor_narrow(&next.to, axis, start, next.from.shape[axis]);
        STK_TRY(read_part(s, &next));
    }
    return STK_OK;
}

stk_status stk_npy_read_region(const stk_file *file, const stk_npy *npy, const int64_t *origin,
                               const stk_tensor *to, void *buffer)
{
    part region = {npy->offset, npy->array, *to};

    for (int axis = 0; axis < to->ndim; axis++) {
        const int place = npy->fortran_order ? to->ndim - 1 - axis : axis;

        region.offset += origin[axis] * npy->array.strides[axis];
        region.from.shape[place] = region.to.shape[place] = to->shape[axis];
        region.from.strides[place] = npy->array.strides[axis];
        region.to.strides[place] = to->strides[axis];
    }
    return read_part(&(source){file, npy, buffer}, &region);
}
