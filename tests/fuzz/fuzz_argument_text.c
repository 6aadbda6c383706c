/* Any text in each little language of the arguments: braces, arithmetic and subscripts. */
#include "base/alloc.h"
#include "formats/shards/braces.h"
#include "fuzz.h"
#include "ops/arithmetic/expression.h"
#include "ops/indexing/subscripts.h"
#include "storage/local.h"

#include <string.h>

/* The list starts almost full, so that patterns are cheap and often meet the limit. */
static void as_braces(const char *text)
{
    enum { ROOM = 100, FIRST = STK_MAX_PATHS - ROOM };
    static char *places[STK_MAX_PATHS];
    stk_paths paths = {places, FIRST, STK_MAX_PATHS};
    char *pattern = NULL;

    REQUIRE(asprintf(&pattern, "/dev/null/%s", text) > 0); /* where no file is */
    const stk_status status =
        stk_expand_braces(&paths, &stk_local_storage, (stk_strings){(const char *[]){pattern}, 1});
    REQUIRE((status == STK_OK) == (paths.count > FIRST) && paths.at == places);
    for (size_t i = FIRST; i < paths.count; i++) {
        REQUIRE(strlen(places[i]) <= strlen(pattern));
        REQUIRE(strchr(text, '{') || strcmp(places[i], pattern) == 0);
        stk_free(places[i]);
    }
    free(pattern);
}

/* Fusing prints expressions for the parser to read again. */
static void print_and_parse(const stk_expression *expression)
{
    char text[STK_MAX_EXPRESSION_TEXT];
    stk_expression again;

    stk_print_expression(expression, text);
    REQUIRE(stk_parse_expression(text, expression->input_count, &again) == STK_OK);
    REQUIRE(again.count == expression->count);
    char text_again[STK_MAX_EXPRESSION_TEXT];
    stk_print_expression(&again, text_again);
    REQUIRE(strcmp(text, text_again) == 0);
}

static void as_expression(const char *text, int input_count)
{
    stk_expression expression, fused;

    if (stk_parse_expression(text, input_count, &expression) != STK_OK)
        return;
    print_and_parse(&expression);
    for (int input = 0; input < input_count; input++)
        if (stk_substitute_expression(&expression, input, &expression, &fused))
            print_and_parse(&fused);
}

static void as_subscripts(const char *text, int input_count)
{
    stk_subscripts subscripts;
    int ellipses = 0;

    if (stk_parse_subscripts(text, input_count, &subscripts) != STK_OK)
        return;
    for (const stk_subscript *one = subscripts.at; one < subscripts.at + subscripts.count; one++) {
        ellipses += one->kind == STK_SUBSCRIPT_ELLIPSIS;
        REQUIRE(one->start.input < input_count && one->stop.input < input_count &&
                one->step.input < input_count);
    }
    REQUIRE(ellipses == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size);

    as_braces(text);
    for (int input_count = 1; input_count <= 3; input_count++) {
        as_expression(text, input_count);
        as_subscripts(text, input_count);
    }
    free(text);
    return 0;
}
