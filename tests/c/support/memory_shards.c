#include "memory_shards.h"

#include "base/arith.h"
#include "pipelines.h"

#include <stdio.h>
#include <stdlib.h>
#include <stoker/manifest.h>
#include <stoker/storage.h>
#include <zlib.h>

enum { BLOCK = 512, SIZE_AT = 124, SUM_AT = 148, LONGEST_REPLY = 50001 };

typedef struct {
    void *data;
    size_t size;
} object;

const char *const shard_folders[SHARD_FOLDERS] = {"bare", "indexed", "sized", "packed"};

static object plain[SHARD_COUNT], packed[SHARD_COUNT], manifest, sizes;

static void write_member(char *header, int64_t number)
{
    unsigned sum = 0;

    sprintf(header, "%d.n", (int)number);
    sprintf(header + SIZE_AT, "%011o", (unsigned)sizeof number);
    memset(header + SUM_AT, ' ', 8);
    for (int i = 0; i < BLOCK; i++)
        sum += (unsigned char)header[i];
    sprintf(header + SUM_AT, "%06o", sum);
    memcpy(header + BLOCK, &number, sizeof number);
}

static const object *find(const char *name)
{
    const char *base = strrchr(name, '/') + 1;

    if (strcmp(base, "stoker-index.json") == 0)
        return strstr(name, "indexed") && manifest.data ? &manifest : NULL;
    if (strcmp(base, "sizes.json") == 0)
        return strstr(name, "sized") || strstr(name, "packed") ? &sizes : NULL;
    return strlen(base) == 1 ? &(strstr(name, "packed") ? packed : plain)[*base - '0'] : NULL;
}

static stk_status answer(void *context, stk_request *request)
{
    const object *found = find(request->name);

    (void)context;
    if (!found)
        return stk_flag_error(stk_fail(STK_ERROR_IO, "no %s", request->name), STK_NOT_FOUND);
    const int64_t size = (int64_t)found->size;
    const int64_t wanted = STK_MIN(request->bytes, size - request->offset);
    STK_TRY(request->begin(request, &(stk_file_info){.size = size, .version = 1}, false));
    if (request->kind != STK_REQUEST_READ || wanted <= 0)
        return STK_OK;
    STK_TRY(request->receive(request, (char *)found->data + request->offset,
                             (size_t)STK_MIN(wanted, LONGEST_REPLY)));
    return wanted <= LONGEST_REPLY ? STK_OK
                                   : stk_flag_error(stk_fail(STK_ERROR_IO, "cut"), STK_RETRYABLE);
}

static void make_shard(int shard, int samples)
{
    const size_t size = ((size_t)samples + 1) * 2 * BLOCK;
    char *archive = calloc(size, 1);
    uLongf packed_size = compressBound(size);

    for (int i = 0; i < samples; i++)
        write_member(archive + (size_t)i * 2 * BLOCK, (int64_t)shard * samples + i);
    plain[shard] = (object){archive, size};
    packed[shard].data = malloc(packed_size);
    assert_int_equal(compress(packed[shard].data, &packed_size, (Bytef *)archive, size), Z_OK);
    packed[shard].size = packed_size;
}

void serve_shards(int samples)
{
    static char text[64];
    stk_manifest made = {.size = sizeof made};

    for (int shard = 0; shard < SHARD_COUNT; shard++)
        make_shard(shard, samples);
    sizes = (object){text, (size_t)sprintf(text, "{\"0\": %d, \"1\": %d}", samples, samples)};
    assert_ok(stk_set_fallback_service(&(stk_storage){sizeof(stk_storage), .request = answer}));
    assert_ok(stk_make_manifest(&(stk_options){sizeof(stk_options), .cache_bytes = -1},
                                (stk_strings){STK_WORDS("mem://indexed/{0,1}"), 1}, &made));
    manifest = (object){made.json, strlen(made.json)};
    stk_text_free(made.path);
}

void stop_serving_shards(void)
{
    assert_ok(stk_set_fallback_service(NULL));
    for (int shard = 0; shard < SHARD_COUNT; shard++) {
        free(plain[shard].data);
        free(packed[shard].data);
    }
    stk_text_free(manifest.data);
    manifest.data = NULL;
}

/* `guard` is an argument, or the end of them. */
static stk_port add_reader(stk_graph *graph, const char *folder, stk_arg guard)
{
    char paths[64];

    snprintf(paths, sizeof paths, "mem://%s/{0,1}", folder);
    return add_builtin(graph, "readers.webdataset", NO_INPUT,
                       STK_ARGS(STK_TEXT("paths", paths), STK_TEXT("ext", "n"),
                                STK_NUMBERS("dtypes", STK_INT64), guard));
}

stk_graph *read_shards(const char *folder)
{
    stk_graph *graph = new_graph();

    assert_ok(stk_graph_add_output(graph, add_reader(graph, folder, (stk_arg){0})));
    return graph;
}

stk_graph *mix_shards(void)
{
    stk_graph *graph = new_graph();
    const stk_port source = add_builtin(graph, "mix", NO_INPUT, STK_ARGS(STK_NUMBERS("n", 2)));
    stk_port inputs[] = {source, source}, port;
    stk_node_spec spec = {sizeof spec, "split", .inputs = inputs, .input_count = 2};

    assert_ok(stk_graph_add(graph, &spec, &port));
    for (; port.output < 2; port.output++)
        inputs[port.output] = add_reader(graph, port.output ? "packed" : "indexed",
                                         (stk_arg)STK_FROM("only_for", port));
    spec.op = "merge";
    spec.args = STK_ARGS(STK_FROM("index", source));
    assert_ok(stk_graph_add(graph, &spec, &port));
    assert_ok(stk_graph_add_output(graph, port));
    return graph;
}

bool holds_its_indices(const stk_batch *numbers, const stk_step *step)
{
    return memcmp(stk_batch_data(numbers), step->indices, (size_t)step->count * sizeof(int64_t)) ==
           0;
}
