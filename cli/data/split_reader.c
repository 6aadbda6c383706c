#include "data/split_reader.h"

#include "terminal/output.h"

#include <stoker/op.h>
#include <string.h>

enum { LABEL = 1 };

static void renumber_port(json_t *port, json_int_t reader)
{
    json_t *node = json_array_get(port, 0), *output = json_array_get(port, 1);
    const json_int_t number = json_integer_value(node), place = json_integer_value(output);

    if (number > reader || (number == reader && place != LABEL))
        json_integer_set(node, number + 1);
    if (number == reader && place > LABEL)
        json_integer_set(output, place - 1);
}

static void renumber_node(json_t *node, json_int_t reader)
{
    const char *key = NULL;
    json_t *value = NULL;
    size_t i = 0;

    json_object_del(node, "id");
    json_array_foreach(json_object_get(node, "inputs"), i, value)
    {
        renumber_port(value, reader);
    }
    json_object_foreach (json_object_get(node, "args"), key, value) {
        renumber_port(json_object_get(value, "from"), reader);
    }
}

static void renumber(json_t *document, json_int_t reader)
{
    json_t *value = NULL;
    size_t i = 0;

    json_array_foreach(json_object_get(document, "nodes"), i, value)
    {
        renumber_node(value, reader);
    }
    json_array_foreach(json_object_get(document, "outputs"), i, value)
    {
        renumber_port(json_object_get(value, "from"), reader);
    }
}

static stk_status move_args(json_t *from, json_t *to)
{
    const char *const *key = STK_WORDS(
        "sequence_length", "stride", "num_clips", "fps", "start_frame", "end_frame", "start_time",
        "end_time", "frames", "times", "sampling", "pad_mode", "image_type", "dtype", "fill_value",
        "adjust_orientation", "enable_frame_num", "enable_timestamps", "enable_audio",
        "sample_rate", "audio_channels", "missing_audio");

    for (; *key; key++) {
        json_t *value = json_object_get(from, *key);
        if (value && json_object_set(to, *key, value) != 0)
            return cli_out_of_memory();
        json_object_del(from, *key);
    }
    return STK_OK;
}

stk_status cli_split_clip_reader(json_t *document, size_t number)
{
    json_t *nodes = json_object_get(document, "nodes");
    json_t *args = json_object_get(json_array_get(nodes, number), "args");
    const char *device = json_string_value(json_object_get(args, "device"));
    const bool is_on_cpu = !device || strcmp(device, "cpu") == 0;
    /* It starts with those defaults of the reader that are not its own. */
    json_t *decoder = json_pack(
        "{ss s[[Ii]] s{ss ss sb}}", "op", "decoders.video", "inputs", (json_int_t)number, 0, "args",
        "device", is_on_cpu ? "cpu" : "mixed", "sampling", "random", "adjust_orientation", true);

    json_object_del(args, "device");
    renumber(document, (json_int_t)number);
    if (json_array_insert_new(nodes, number + 1, decoder) != 0)
        return cli_out_of_memory();
    return move_args(args, json_object_get(decoder, "args"));
}
