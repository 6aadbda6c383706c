/* Any bytes as AWS's config file. A setting that is found is a piece of one line of them. */
#include "fuzz.h"
#include "remote/aws_file.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    buffer content = {0};
    aws_file file = {0};

    REQUIRE(buffer_add(&content, bytes, size) == STK_OK);
    if (parse_aws_file("config", &content, &file) == STK_OK) {
        const char *value = either(find_setting(&file, "default", "region"),
                                   find_setting(&file, "profile a", "s3.endpoint_url"));
        REQUIRE(!value || memmem(bytes, size, value, strcspn(value, " ")));
        REQUIRE(!value || !strchr(value, '\n'));
    } else {
        REQUIRE(strstr(stk_last_error(), "config"));
    }
    free(content.data);
    free(file.entries.data);
    return 0;
}
