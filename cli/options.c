#include "command.h"
#include "terminal/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/stoker.h>
#include <string.h>

typedef struct {
    cli_option options[CLI_MOST_OPTIONS];
    int count;
    char *args;
    char **words;
} parser;

static int flatten(const cli_option *option, size_t offset, cli_option *at, int count)
{
    for (; option->kind && count < CLI_MOST_OPTIONS; option++) {
        if (option->kind == CLI_GROUP) {
            count = flatten(option->group, offset + option->offset, at, count);
        } else {
            at[count] = *option;
            at[count++].offset += offset;
        }
    }
    return count;
}

int cli_list_options(const cli_command *command, cli_option at[CLI_MOST_OPTIONS])
{
    return flatten(command->options, 0, at, 0);
}

bool cli_is_operand(const cli_option *option)
{
    return option->kind == CLI_OPERAND || option->kind == CLI_OPERANDS;
}

cli_spelling cli_spell(const cli_option *option)
{
    const bool operand = cli_is_operand(option);
    cli_spelling spelling;

    snprintf(spelling.text, sizeof spelling.text, "%s%s", operand ? "" : "--",
             operand ? option->placeholder : option->name);
    for (char *at = spelling.text; (at = strchr(at, '_'));)
        *at = '-';
    return spelling;
}

static void set_default(const cli_option *option, void *field)
{
    if (option->kind == CLI_NUMBER)
        *(int64_t *)field = option->value;
    else if (option->kind == CLI_WORD)
        *(int *)field = (int)option->value;
    else if (option->kind == CLI_TEXT)
        *(const char **)field = option->text;
}

static stk_status read_number(const cli_option *option, const char *text, int64_t *number)
{
    char *end = NULL;

    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno || *end || *number < option->min || *number > option->max)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                        cli_spell(option).text, option->min, option->max, text);
    return STK_OK;
}

static stk_status read_word(const cli_option *option, const char *text, int *place)
{
    const char *meant = NULL;

    for (*place = 0; option->words[*place]; ++*place) {
        if (!strcmp(option->words[*place], text))
            return STK_OK;
        meant = stk_closer_name(text, meant, option->words[*place]);
    }
    return stk_fail(STK_ERROR_ARGUMENT, "%s cannot be '%s'%s", cli_spell(option).text, text,
                    cli_suggest(meant, "; --help lists the choices").text);
}

static stk_status add_text(const cli_option *option, const char *text, cli_texts *texts)
{
    if (texts->count == CLI_MOST_TEXTS)
        return stk_fail(STK_ERROR_ARGUMENT, "%s may be given %d times at most",
                        cli_spell(option).text, CLI_MOST_TEXTS);
    texts->at[texts->count++] = text;
    return STK_OK;
}

static stk_status read_value(const cli_option *option, const char *text, void *field)
{
    if (!text || !*text)
        return stk_fail(STK_ERROR_ARGUMENT, "%s needs a value", cli_spell(option).text);
    switch (option->kind) {
    case CLI_NUMBER:
        return read_number(option, text, field);
    case CLI_WORD:
        return read_word(option, text, field);
    case CLI_TEXTS:
        return add_text(option, text, field);
    default:
        *(const char **)field = text;
        return STK_OK;
    }
}

static const cli_option *find_option(const parser *in, const char *word)
{
    char typed[sizeof(cli_spelling)];
    cli_spelling known[CLI_MOST_OPTIONS];
    const char *meant = NULL;

    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    for (int i = 0; i < in->count; i++) {
        known[i] = cli_spell(&in->options[i]);
        if (!strcmp(known[i].text, typed))
            return &in->options[i];
        if (!cli_is_operand(&in->options[i]))
            meant = stk_closer_name(typed, meant, known[i].text);
    }
    stk_fail(STK_ERROR_NAME, "there is no option '%s'%s", typed,
             cli_suggest(meant, "; --help lists them").text);
    return NULL;
}

/* Leaves `*word` at the last word that it used. */
static stk_status read_option(const parser *in, char ***word)
{
    const cli_option *option = find_option(in, **word);
    const char *equals = strchr(**word, '='), *next = (*word)[1];

    if (!option)
        return STK_ERROR_NAME;
    void *field = in->args + option->offset;
    if (option->kind == CLI_FLAG) {
        *(bool *)field = true;
        return equals ? stk_fail(STK_ERROR_ARGUMENT, "%s takes no value", cli_spell(option).text)
                      : STK_OK;
    }
    if (equals)
        return read_value(option, equals + 1, field);
    ++*word;
    return read_value(option, next && strncmp(next, "--", 2) != 0 ? next : NULL, field);
}

static bool is_given(const parser *in, const cli_option *operand)
{
    const void *field = in->args + operand->offset;

    return operand->kind == CLI_OPERANDS ? ((const stk_strings *)field)->count > 0
                                         : *(const char *const *)field != NULL;
}

static const cli_option *next_operand(const parser *in)
{
    for (const cli_option *option = in->options; option < in->options + in->count; option++)
        if (option->kind == CLI_OPERANDS || (option->kind == CLI_OPERAND && !is_given(in, option)))
            return option;
    return NULL;
}

/* Several operands are gathered at the front of the words, over those that have been read. */
static stk_status read_operand(const parser *in, const char *word)
{
    const cli_option *operand = next_operand(in);

    if (!operand)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' is one argument too many; see --help", word);
    void *field = in->args + operand->offset;
    if (operand->kind == CLI_OPERAND)
        return read_value(operand, word, field);
    stk_strings *all = field;
    all->at = (const char *const *)in->words;
    return read_value(operand, word, (void *)&in->words[all->count++]);
}

stk_status cli_parse(const cli_command *command, char **words, void *args)
{
    parser in = {.args = args, .words = words};
    bool options_ended = false;

    in.count = cli_list_options(command, in.options);
    for (int i = 0; i < in.count; i++)
        set_default(&in.options[i], in.args + in.options[i].offset);
    for (; *words; words++) {
        if (options_ended || (*words)[0] != '-' || !(*words)[1])
            STK_TRY(read_operand(&in, *words));
        else if (!strcmp(*words, "--"))
            options_ended = true;
        else
            STK_TRY(read_option(&in, &words));
    }
    const cli_option *missing = next_operand(&in);
    if (missing && missing->required && !is_given(&in, missing))
        return stk_fail(STK_ERROR_ARGUMENT, "%s is missing; see 'stoker %s --help'",
                        missing->placeholder, command->name);
    return STK_OK;
}
