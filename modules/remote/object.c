/* STAT is a GET of one byte, since an address that was signed for GET refuses HEAD. */
#include "object.h"

#include "redirects.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_GATHERED_BYTES (INT64_C(1) << 32)

typedef struct {
    body_sink sink; /* first */
    stk_request *request;
    int64_t offset, bytes; /* what was asked for */
    bool wants_bytes;

    bool has_started;
    bool lacks_size;            /* The whole object is coming, and `begin` waits for its end. */
    int64_t expected, received; /* bytes of the body */
    buffer gathered;
    stk_file_info info;
} object_reader;

static stk_status check_range(const object_reader *reader, const http_response *response)
{
    if (response->total < 0)
        return fail_request(reader->request, 0,
                            "HTTP status 206 came with no Content-Range that gives the size");
    const int64_t length = response->last - response->first + 1;
    if (response->first == reader->offset && length > 0 && response->last < response->total &&
        (response->length < 0 || response->length == length))
        return STK_OK;
    return fail_request(reader->request, STK_RETRYABLE,
                        "HTTP status 206 came with the wrong Content-Range, %" PRId64 "-%" PRId64
                        "/%" PRId64 ", for a request from byte %" PRId64,
                        response->first, response->last, response->total, reader->offset);
}

static stk_status start(object_reader *reader, const http_response *response)
{
    /* Some servers send a range with the status of the whole. */
    const bool is_range = response->status == 206 || response->total >= 0;

    reader->has_started = true;
    reader->info.version = response->etag ? response->etag : response->modified;
    if (response->status != 200 && response->status != 206)
        return fail_with_response(reader->request, response, "");
    if (is_range) {
        STK_TRY(check_range(reader, response));
        const int64_t length = response->last - response->first + 1;
        reader->info.size = response->total;
        reader->expected = length < reader->bytes ? length : reader->bytes;
    } else {
        reader->info.size = reader->expected = response->length;
        reader->lacks_size = response->length < 0;
        reader->sink.has_enough = !reader->wants_bytes && !reader->lacks_size;
    }
    return reader->lacks_size || !reader->wants_bytes
               ? STK_OK
               : reader->request->begin(reader->request, &reader->info, !is_range);
}

static stk_status gather(object_reader *reader, const char *data, size_t bytes)
{
    reader->received += (int64_t)bytes;
    if (reader->received > MAX_GATHERED_BYTES)
        return fail_request(reader->request, 0,
                            "the server gives neither ranges nor a size, and sends over 4 GiB");
    return reader->wants_bytes ? buffer_add(&reader->gathered, data, bytes) : STK_OK;
}

static stk_status receive(body_sink *sink, const http_response *response, const char *data,
                          size_t bytes)
{
    object_reader *reader = (object_reader *)sink;

    if (!reader->has_started)
        return start(reader, response);
    if (reader->lacks_size)
        return gather(reader, data, bytes);
    const size_t missing = (size_t)(reader->expected - reader->received);
    const size_t used = bytes < missing ? bytes : missing;
    sink->has_enough = used < bytes;
    reader->received += (int64_t)used;
    return reader->wants_bytes && used > 0 ? reader->request->receive(reader->request, data, used)
                                           : STK_OK;
}

static stk_status finish_reading(object_reader *reader)
{
    stk_request *request = reader->request;

    if (reader->lacks_size) {
        reader->info.size = reader->received;
        STK_TRY(request->begin(request, &reader->info, true));
        return reader->received > 0
                   ? request->receive(request, reader->gathered.data, reader->gathered.length)
                   : STK_OK;
    }
    if (reader->received < reader->expected)
        return fail_request(request, STK_RETRYABLE,
                            "the reply ended after %" PRId64 " of %" PRId64 " bytes",
                            reader->received, reader->expected);
    return STK_OK;
}

static stk_status run_reader(object_reader *reader, http_get get, http_response *response)
{
    reader->sink.receive = receive;
    reader->request = get.request;
    get.sink = &reader->sink;
    get.offset = reader->offset;
    get.bytes = reader->bytes;
    return get_following_redirects(get, response);
}

static stk_status stat_object(http_get get, http_response *response, stk_file_info *info)
{
    object_reader reader = {.bytes = 1};

    STK_TRY(run_reader(&reader, get, response));
    *info = reader.info;
    if (reader.lacks_size)
        info->size = reader.received;
    if (response->status == 416) /* It has no first byte. */
        response->status = 200;
    return STK_OK;
}

static stk_status read_object(http_get get, int64_t size, http_response *response)
{
    const int64_t offset = get.request->offset, bytes = get.request->bytes;
    object_reader reader = {.offset = offset,
                            .bytes = bytes < size - offset ? bytes : size - offset,
                            .wants_bytes = true};
    stk_status status = run_reader(&reader, get, response);

    if (status == STK_OK && is_success(response))
        status = finish_reading(&reader);
    free(reader.gathered.data);
    return status;
}

stk_status get_object(http_get get, http_response *response)
{
    stk_request *request = get.request;
    const bool is_read = request->kind == STK_REQUEST_READ;
    stk_file_info info = {0};

    if (is_read) {
        STK_TRY(read_object(get, INT64_MAX, response));
        if (response->status != 416)
            return STK_OK;
    }
    /* A 416 has no version, and from S3 no size either. */
    STK_TRY(stat_object(get, response, &info));
    if (!is_success(response))
        return STK_OK;
    if (!is_read || request->offset >= info.size)
        return request->begin(request, &info, false);
    /* Some servers refuse a range that goes past the end. */
    STK_TRY(read_object(get, info.size, response));
    return response->status != 416
               ? STK_OK
               : fail_request(request, STK_RETRYABLE, "HTTP status 416, for bytes that exist");
}
