#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "os/clock.h"
#include "storage/remote/remote.h"

#include <inttypes.h>
#include <string.h>

enum { STAGE_BYTES = 16 * STK_CACHE_PAGE };

/* The numbers are offsets in the object. */
typedef struct {
    stk_call_to_service call;
    char *to;
    int64_t to_begin, to_end; /* what the caller wants */
    int64_t end;              /* of what is fetched, which is more if it is for the cache too */
    int64_t done;             /* how far any try has come */
    int64_t position;         /* how far this try has */
    char *stage;              /* gathers whole pages for the cache; NULL without one */
    int64_t stage_begin;
    bool is_whole; /* All of the object is being fetched, since the server ignores ranges. */
    stk_traffic traffic;
} download;

static void flush_stage(download *d)
{
    const stk_object *object = d->call.object;
    const int64_t start = stk_now_ns();

    stk_keep_error(true);
    stk_cache_write(object->remote->cache, &object->id, d->stage_begin, d->stage,
                    d->done - d->stage_begin);
    stk_keep_error(false);
    d->stage_begin = d->done;
    const int64_t ns = stk_now_ns() - start;
    d->traffic.cache_ns += ns;
    d->traffic.network_ns -= ns;
}

/* Takes the bytes at `done`, or some of them. */
static void take(download *d, const char *data, int64_t bytes)
{
    const int64_t stage_end = (d->done / STAGE_BYTES + 1) * STAGE_BYTES;
    const int64_t stop = STK_MIN(STK_MIN(d->done + bytes, d->end), stage_end);
    const int64_t first = STK_MAX(d->done, d->to_begin), last = STK_MIN(stop, d->to_end);

    if (first < last)
        memcpy(d->to + (first - d->to_begin), data + (first - d->done), (size_t)(last - first));
    if (d->stage)
        memcpy(d->stage + (d->done - d->stage_begin), data, (size_t)(stop - d->done));
    d->done = stop;
    d->call.has_advanced = true;
    if (d->stage && (stop == stage_end || stop == d->end))
        flush_stage(d);
}

static stk_status receive(stk_request *request, const void *data, size_t bytes)
{
    download *d = (download *)request;
    const int64_t start = d->position;

    d->position += (int64_t)bytes;
    d->traffic.fetched_bytes += (int64_t)bytes;
    while (d->done < STK_MIN(d->position, d->end))
        take(d, (const char *)data + (d->done - start), d->position - d->done);
    d->call.is_done = d->done == d->end;
    return d->position > d->end ? stk_fail(STK_ERROR_STATE, "no more is needed") : STK_OK;
}

/* Since each later read would start at the beginning too, all of it goes to the cache. */
static void take_whole_object(download *d)
{
    const stk_object *object = d->call.object;
    stk_remote *remote = object->remote;

    remote->honours_ranges = false;
    if (d->stage && object->id.size <= stk_cache_budget(remote->cache)) {
        d->is_whole = true;
        d->done = d->stage_begin = 0;
        d->end = object->id.size;
    } else if (!atomic_exchange(&remote->has_warned_of_ranges, true)) {
        stk_warn_pipeline(remote->backoff->options,
                          "the server of \"%s\" ignores Range, and the disk cache has no room for "
                          "the file, so each read fetches it from its start; raise "
                          "STOKER_CACHE_BYTES, or use another server",
                          object->name);
    }
}

static stk_status begin(stk_request *request, const stk_file_info *info, bool ignores_range)
{
    download *d = (download *)request;

    if (info->kind != STK_FILE_REGULAR || info->size < 0)
        return stk_fail(STK_ERROR_IO, "\"%s\" is not a regular file", request->name);
    STK_TRY(stk_confirm_object(d->call.object, info));
    d->end = STK_MIN(d->end, info->size);
    d->position = ignores_range ? 0 : d->done;
    if (!ignores_range)
        d->call.object->remote->honours_ranges = true;
    else if (!d->is_whole && (d->done > 0 || d->end < info->size))
        take_whole_object(d);
    return STK_OK;
}

static void ask_for_the_rest(stk_call_to_service *call)
{
    const download *d = (download *)call;

    call->request.offset = d->done;
    call->request.bytes = d->end - d->done;
}

/* A server may answer with only the first part of a range. */
static stk_status fetch(download *d)
{
    while (d->done < d->end) {
        STK_TRY(stk_call_service(&d->call));
        if (d->done < d->end && !d->call.has_advanced)
            return stk_fail(STK_ERROR_IO, "the server of \"%s\" sends nothing at offset %" PRId64,
                            d->call.object->name, d->done);
    }
    return STK_OK;
}

stk_status stk_download(stk_object *object, bool keeps, int64_t offset, void *to, int64_t bytes,
                        int64_t *got)
{
    const int64_t unit = keeps ? STK_CACHE_PAGE : 1;
    download d = {.call = {{.kind = STK_REQUEST_READ, .begin = begin, .receive = receive},
                           object,
                           .prepare = ask_for_the_rest},
                  .to = to,
                  .to_begin = offset,
                  .to_end = offset + bytes,
                  .end = stk_ceil_div(offset + bytes, unit) * unit,
                  .done = offset / unit * unit,
                  .stage_begin = offset / unit * unit};

    if (keeps && !(d.stage = stk_aligned_alloc(STAGE_BYTES)))
        return STK_ERROR_MEMORY;
    const stk_status status = fetch(&d);
    stk_free(d.stage);
    stk_add_traffic(object->remote, d.traffic);
    *got = STK_CLAMP(object->id.size - offset, 0, bytes);
    return status;
}
