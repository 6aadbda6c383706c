#include "base/alloc.h"
#include "ops/common/describe.h"
#include "ops/readers/listing.h"
#include "tensor/tensor.h"

#include <string.h>

typedef struct {
    const char *file_root;
} read_args;

static const stk_param params[] = {
    STK_HINT(BOOL, dont_use_mmap),
    STK_HINT(BOOL, use_o_direct),
    STK_PARAM(STRING, read_args, file_root, .optional = true,
              .doc = "Where relative paths start: a folder, an address, a zip archive, or a folder "
                     "in one. By default, the working directory."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);

    if (!stk_may_be_bytes(in))
        return stk_fail(STK_ERROR_DATA, "a path must be a list of uint8; got %s",
                        stk_describe(in).text);
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    return STK_OK;
}

static stk_status open_root(stk_workspace *ws, void **state)
{
    const read_args *args = stk_args(ws);
    stk_listing *listing = NULL;

    if (!args->file_root)
        return STK_OK;
    STK_TRY(STK_NEW(listing, 1));
    *state = listing;
    return stk_listing_start(ws, listing, args->file_root, NULL);
}

/* Zeros at the end are padding. */
static stk_status copy_path(char *path, const char *bytes, size_t length)
{
    while (length > 0 && bytes[length - 1] == '\0')
        length--;
    if (length == 0)
        return stk_fail(STK_ERROR_DATA, "the path is empty");
    if (memchr(bytes, '\0', length))
        return stk_fail(STK_ERROR_DATA, "the path has a zero byte after \"%s\"", bytes);
    memcpy(path, bytes, length);
    path[length] = '\0';
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    stk_file file;

    STK_TRY(describe(ws));
    char *path = stk_scratch(ws, stk_tensor_bytes(in) + 1);
    if (!path)
        return STK_ERROR_MEMORY;
    STK_TRY(copy_path(path, in->data, stk_tensor_bytes(in)));
    if (stk_state(ws))
        return stk_listing_read_unlisted(ws, stk_state(ws), path, stk_give_any_file_bytes);
    STK_TRY(stk_set_source(ws, path, 0));
    STK_TRY(stk_file_open(&file, stk_node_storage(ws), path));
    const stk_status status = stk_give_any_file_bytes(ws, &file);
    stk_file_close(&file);
    return status;
}

const stk_op stk_op_io_file_read = {
    .size = sizeof(stk_op),
    .name = "io.file.read",
    .doc = "Reads the file whose path or address is the input, as in "
           "np.frombuffer(os.fsencode(path), np.uint8), "
           "and gives its bytes. The path becomes the sample's source_info.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(read_args),
    .traits = STK_OP_LOADS | STK_OP_WAITS | STK_OP_IMPURE | STK_OP_OWN_MEMORY | STK_OP_DEFERS_READS,
    .infer = describe,
    .open = open_root,
    .close = stk_listing_close,
    .run = run,
};
