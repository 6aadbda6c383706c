/* Any bytes as a header, an error document, a page of a listing, and the rest of an address. */
#include "fuzz.h"
#include "remote/s3_xml.h"
#include "remote/url.h"

#include <string.h>

static void check_documents(const buffer *body)
{
    stk_request request = {.name = "s3://a/b"};
    http_response response = {.status = 400};
    s3_page page = {0};
    const char *fault = NULL;

    read_error_document(body, &response);
    REQUIRE(fail_with_response(&request, &response, "") == STK_ERROR_IO);
    REQUIRE(read_page_document(body, &page, &fault) == STK_OK);
    REQUIRE(fault || page.keys.length == 0 || page.keys.data[page.keys.length - 1] == '\0');
    free(page.keys.data);
}

static void check_address(const char *rest)
{
    text typed = {0}, once, twice;

    text_printf(&typed, "http://%s", rest);
    encode_url(&once, typed.at);
    encode_url(&twice, once.at);
    REQUIRE(once.overflows || strcmp(once.at, twice.at) == 0);
    REQUIRE(!strpbrk(split_url(once.at).path, " \r\n#"));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    http_response response;
    buffer body = {0};

    REQUIRE(buffer_add(&body, bytes, size) == STK_OK);
    check_documents(&body);
    check_address(body.data);
    clear_response(&response);
    read_header(&response, body.data);
    REQUIRE(response.retry_after >= 0);
    REQUIRE(response.total < 0 || (response.first >= 0 && response.last >= 0));
    free(body.data);
    return 0;
}
