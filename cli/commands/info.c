/* stoker info: what this build can do on this machine. */
#include "command.h"
#include "terminal/output.h"

typedef struct {
    bool json;
} info_args;

static const cli_option options[] = {CLI_JSON_OPTION(info_args), {0}};

typedef const char *format_list(int index);

static json_t *describe_formats(format_list *format_at)
{
    json_t *formats = json_array();

    for (int i = 0; format_at(i); i++)
        json_array_append_new(formats, json_string(format_at(i)));
    return formats;
}

static void print_formats(const char *media, format_list *format_at)
{
    printf("%s formats ", media);
    for (int i = 0; format_at(i); i++)
        printf("%s %s", i ? "," : "", format_at(i));
    puts(format_at(0) ? "" : " none");
}

static json_t *describe(const stk_system_info *system)
{
    return json_pack("{ss so so ss si si ss? si sb si so so sI}", "version", stk_version(),
                     "image_formats", describe_formats(stk_image_format_at), "audio_formats",
                     describe_formats(stk_audio_format_at), "simd", system->simd, "cores",
                     system->cores, "threads", system->threads, "nvcc", system->nvcc, "gpus",
                     system->gpus, "simulated", system->simulated, "driver_version",
                     system->driver_version, "why_no_gpu", cli_json_text(system->why_no_gpu),
                     "cache", cli_json_text(system->cache), "cache_bytes",
                     (json_int_t)system->cache_bytes);
}

static void print(const stk_system_info *system)
{
    enum { VALUE_COLUMN = 15 };

    printf("version        %s\n", stk_version());
    print_formats("image", stk_image_format_at);
    print_formats("audio", stk_audio_format_at);
    printf("vector unit    %s\ncores          %d\n", system->simd, system->cores);
    printf("threads        %d by default\n", system->threads);
    if (system->cache)
        printf("disk cache     %s, up to %.4g GiB\n", system->cache,
               (double)system->cache_bytes / 0x1p30);
    else
        puts("disk cache     none");
    if (system->nvcc)
        printf("GPU kernels    compiled by nvcc %s\n", system->nvcc);
    else
        puts("GPU kernels    only for the simulator: built without nvcc");
    if (system->why_no_gpu)
        cli_print_wrapped(system->why_no_gpu, printf("GPUs           0:"), VALUE_COLUMN + 3);
    else if (system->simulated)
        printf("GPUs           %d, simulated\n", system->gpus);
    else
        printf("GPUs           %d, with a driver for CUDA %d.%d\n", system->gpus,
               system->driver_version / 1000, system->driver_version % 1000 / 10);
}

static stk_status run(const void *given)
{
    const info_args *args = given;
    stk_system_info system = {.size = sizeof system};

    STK_TRY(stk_describe_system(&system));
    if (args->json)
        return cli_print_json(describe(&system));
    print(&system);
    return STK_OK;
}

const cli_command cli_info = {
    .name = "info",
    .summary = "Show this build's image and audio formats, vector unit and devices.",
    .options = options,
    .args_size = sizeof(info_args),
    .run = run,
};
