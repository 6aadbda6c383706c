/* A line with a path, and then any bytes as a sample's JSON. What is measured is what is read. */
#include "formats/json/tape.h"
#include "fuzz.h"
#include "tensor/type.h"

#include <string.h>

static void read_in_all_types(const stk_token *value)
{
    stk_tensor array = {0};

    if (stk_json_measure(value, &array) != STK_OK)
        return;
    for (int type = 0; type < STK_TYPE_COUNT; type++) {
        array.type = type;
        array.data = malloc(stk_tensor_bytes(&array));
        REQUIRE(stk_json_read_array(value, &array) == STK_OK || *stk_last_error());
        free(array.data);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *line_end = memchr(bytes, '\n', size);
    stk_json_tape tape = {0};
    const stk_token *value = NULL;

    if (!line_end)
        return 0;
    const size_t path_length = (size_t)(line_end - bytes);
    char *path = strndup((const char *)bytes, path_length);
    if (stk_check_json_path(path) == STK_OK &&
        stk_json_tape_parse(&tape, line_end + 1, size - path_length - 1) == STK_OK &&
        stk_json_find(tape.tokens, path, &value) == STK_OK) {
        REQUIRE(stk_json_last_token(value) < tape.tokens + tape.count);
        read_in_all_types(value);
    }
    stk_json_tape_free(&tape);
    free(path);
    return 0;
}
