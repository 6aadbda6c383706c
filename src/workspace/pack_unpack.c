/* A mixed node as a pack node and an unpack node. What the second must know travels at the end of
 * the packet, whose copy on the host it reads: the description of the output, and then the job. */
#include "base/arith.h"
#include "base/error.h"
#include "tensor/tensor.h"
#include "workspace/launcher.h"

#include <string.h>

enum { PACKET_ALIGNMENT = 16 };

#define JOB_OFFSET stk_align_up(sizeof(stk_tensor), PACKET_ALIGNMENT)

static size_t trailer_bytes(const stk_op *op)
{
    return JOB_OFFSET + stk_align_up(op->job_size, PACKET_ALIGNMENT);
}

static char *find_trailer(const stk_tensor *packet, const stk_op *op)
{
    return (char *)packet->data + packet->shape[0] - trailer_bytes(op);
}

void *stk_allocate_packet(stk_workspace *ws, size_t bytes)
{
    if (!ws->node->packs) {
        stk_fail(STK_ERROR_STATE, "a packet can be allocated only in `pack`");
        return NULL;
    }
    const size_t room = stk_align_up(STK_MIN(bytes, SIZE_MAX / 4), PACKET_ALIGNMENT);
    const int64_t size = (int64_t)(room + trailer_bytes(ws->op));
    const stk_tensor *packet = stk_shape_output(ws, 0, STK_UINT8, 1, &size);

    return stk_allocate_output(ws, 0) == STK_OK ? packet->data : NULL;
}

stk_status stk_workspace_pack(stk_workspace *ws)
{
    const stk_tensor result = *stk_output(ws, 0);

    STK_TRY(stk_tensor_check(&result));
    STK_TRY(ws->op->pack(ws));
    if (!ws->outputs[0].present)
        return stk_fail(STK_ERROR_STATE, "the operator made no packet");
    char *trailer = find_trailer(stk_output(ws, 0), ws->op);
    memcpy(trailer, &result, sizeof result);
    memcpy(trailer + JOB_OFFSET, ws->job, ws->op->job_size);
    return STK_OK;
}

static stk_status unpack(stk_workspace *ws)
{
    const stk_op *whole = ws->node->unpacks;
    const char *trailer = find_trailer(stk_input(ws, 1), whole);

    stk_output_like(ws, 0, (const stk_tensor *)trailer)->source = NULL;
    STK_TRY(stk_allocate_output(ws, 0));
    return whole->unpack(ws, trailer + JOB_OFFSET);
}

const stk_op stk_unpack_op = {
    .size = sizeof(stk_op),
    .name = "unpack",
    .min_inputs = 2,
    .max_inputs = 2,
    .outputs = 1,
    .launch = unpack,
    .host_inputs = STK_ALL_BUT_FIRST,
};
