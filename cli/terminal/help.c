#include "command.h"
#include "terminal/output.h"

#include <inttypes.h>

enum { HELP_COLUMN = 26 };

void cli_print_overview(const cli_command *const *commands)
{
    puts("Stoker loads and augments data for deep learning.\n\n"
         "usage: stoker COMMAND [options]\n");
    for (; *commands; commands++)
        printf("  %-10s%s\n", (*commands)->name, (*commands)->summary);
    puts("\n'stoker COMMAND --help' tells more. To begin: stoker profile train --data photos");
}

static void print_usage(const char *name, const cli_option *options, int count)
{
    printf("usage: stoker %s", name);
    for (const cli_option *option = options; option < options + count; option++)
        if (cli_is_operand(option))
            printf(option->required ? " %s%s" : " [%s%s]", option->placeholder,
                   option->kind == CLI_OPERANDS ? "..." : "");
    puts(" [options]\n");
}

static void describe(const cli_option *option, FILE *text)
{
    fputs(option->help, text);
    for (int i = 0; option->words && option->words[i]; i++)
        fprintf(text, "%s%s%s%s", i ? ", " : " One of ", option->words[i],
                i == option->value ? " (the default)" : "", option->words[i + 1] ? "" : ".");
    if (option->kind == CLI_NUMBER && option->value >= option->min && option->value <= option->max)
        fprintf(text, " By default %" PRId64 ".", option->value);
    if (option->text)
        fprintf(text, " By default %s.", option->text);
}

static void print_option(const cli_option *option)
{
    const char *value = option->kind == CLI_NUMBER ? "N" : option->kind == CLI_WORD ? "WORD" : "";
    char help[512] = "";
    FILE *text = fmemopen(help, sizeof help - 1, "w");

    if (option->placeholder && !cli_is_operand(option))
        value = option->placeholder;
    if (text) {
        describe(option, text);
        fclose(text);
    }
    cli_print_wrapped(help, printf("  %s %s", cli_spell(option).text, value), HELP_COLUMN);
}

void cli_print_help(const cli_command *command)
{
    cli_option options[CLI_MOST_OPTIONS];
    const int count = cli_list_options(command, options);

    printf("%s\n\n", command->summary);
    print_usage(command->name, options, count);
    for (int i = 0; i < count; i++)
        print_option(&options[i]);
    if (command->details)
        printf("\n%s\n", command->details);
}
