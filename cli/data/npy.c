#include "data/npy.h"

#include "terminal/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>

enum { PREAMBLE = 10, ALIGNMENT = 64, ONE_SAMPLE = -1 };

/* Of `count` samples like this one, along a new first axis. */
static void write_header(FILE *file, const stk_tensor *sample, int count)
{
    /* NumPy's names of types start with its codes for their kinds: b, f, i and u. */
    char text[512];
    int length = sprintf(text, "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (",
                         stk_type_name(sample->type)[0], stk_type_size(sample->type));

    if (count != ONE_SAMPLE)
        length += sprintf(text + length, "%d,", count);
    for (int axis = 0; axis < sample->ndim; axis++)
        length += sprintf(text + length, "%" PRId64 ",", sample->shape[axis]);
    length += sprintf(text + length, ")}");

    const int padded = (PREAMBLE + length + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREAMBLE;
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, padded & 0xff, padded >> 8, padded - 1, text);
}

static stk_status write_array(const char *path, const stk_tensor *sample, int count,
                              const char *data)
{
    const size_t bytes = stk_tensor_bytes(sample) * (count == ONE_SAMPLE ? 1 : (size_t)count);
    FILE *file = fopen(path, "wb");

    if (!file)
        return cli_fail_file("write", path);
    write_header(file, sample, count);
    if (bytes)
        fwrite(data, 1, bytes, file);
    const bool written = !ferror(file);
    return fclose(file) == 0 && written ? STK_OK : cli_fail_file("write", path);
}

static stk_status write_texts(const stk_batch *batch, const char *data, const char *path)
{
    json_t *texts = json_array();
    bool is_whole = true;

    for (int i = 0; is_whole && i < stk_batch_size(batch); i++) {
        const size_t bytes = stk_tensor_bytes(stk_batch_sample(batch, i));
        is_whole = json_array_append_new(texts, json_stringn(bytes ? data : "", bytes)) == 0;
        data += bytes;
    }
    char *json = is_whole ? json_dumps(texts, JSON_INDENT(1)) : NULL;
    const stk_status status =
        json ? cli_write_file(path, json, strlen(json))
             : stk_fail(STK_ERROR_DATA,
                        "cannot write \"%s\": its text is not UTF-8, or memory ran out", path);
    free(json);
    json_decref(texts);
    return status;
}

static stk_status write_batch(const stk_batch *batch, const char *data, const char *stem)
{
    char path[FILENAME_MAX + 32];

    if (strcmp(stk_batch_sample(batch, 0)->layout, STK_TEXT_LAYOUT) == 0) {
        snprintf(path, sizeof path, "%s.json", stem);
        return write_texts(batch, data, path);
    }
    if (stk_batch_is_uniform(batch)) {
        snprintf(path, sizeof path, "%s.npy", stem);
        return write_array(path, stk_batch_sample(batch, 0), stk_batch_size(batch), data);
    }
    for (int i = 0; i < stk_batch_size(batch); i++) {
        const stk_tensor *sample = stk_batch_sample(batch, i);
        snprintf(path, sizeof path, "%s_%04d.npy", stem, i);
        STK_TRY(write_array(path, sample, ONE_SAMPLE, data));
        data += stk_tensor_bytes(sample);
    }
    return STK_OK;
}

stk_status cli_save_batch(stk_batch *batch, const char *stem)
{
    const size_t bytes = stk_batch_bytes(batch);

    if (stk_batch_device(batch) < 0 || !bytes)
        return write_batch(batch, stk_batch_data(batch), stem);
    char *copy = malloc(bytes);
    stk_status status = copy ? stk_batch_copy_to_host(batch, 0, bytes, copy) : cli_out_of_memory();
    if (status == STK_OK)
        status = write_batch(batch, copy, stem);
    free(copy);
    return status;
}
