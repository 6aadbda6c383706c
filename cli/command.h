/* A command of the program: a file in commands/ that ends in one constant descriptor, and a line in
 * the table of main.c. Parsing and --help come from the descriptor. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stoker/op.h>
#include <stoker/stoker.h>

#define CLI_COUNT(array) (sizeof(array) / sizeof *(array))

enum { CLI_MOST_TEXTS = 32, CLI_MOST_OPTIONS = 32 };

typedef struct cli_texts {
    const char *at[CLI_MOST_TEXTS];
    int count;
} cli_texts;

typedef enum cli_option_kind {
    /* The field's C type is on the right. */
    CLI_FLAG = 1, /* bool */
    CLI_NUMBER,   /* int64_t */
    CLI_WORD,     /* int: the place of the user's word in `words` */
    CLI_TEXT,     /* const char * */
    CLI_TEXTS,    /* cli_texts: it may be given several times */
    CLI_OPERAND,  /* const char *, given by position */
    CLI_OPERANDS, /* stk_strings: all that are given by position */
    CLI_GROUP,    /* a struct with a table of its own, for what commands share */
} cli_option_kind;

typedef struct cli_option {
    cli_option_kind kind; /* 0 ends a table */
    const char *name;     /* of the field; batch_size is typed --batch-size */
    size_t offset;
    const char *placeholder; /* stands for the value in the help: "FOLDER" */
    const char *help;
    bool required;    /* of an operand */
    int64_t value;    /* the default of a number or a word; if out of range, it means "not given" */
    int64_t min, max; /* of a number */
    const char *text; /* the default of a text */
    const char *const *words; /* STK_WORDS("text", "dot") */
    const struct cli_option *group;
} cli_option;

/* clang-format off */
#define CLI_OPTION(kind_, args, field, ...) \
    {.kind = CLI_##kind_, .name = #field, .offset = offsetof(args, field), __VA_ARGS__}
#define CLI_JSON_OPTION(args) CLI_OPTION(FLAG, args, json, .help = "Report as JSON.")
/* clang-format on */

typedef struct cli_command {
    const char *name;
    const char *summary; /* one line */
    const char *details; /* follows the options in the help, as it is; or NULL */
    const cli_option *options;
    size_t args_size;
    /* Fails through stk_fail(). main.c prints the message, and makes the status an exit code. */
    stk_status (*run)(const void *args);
} cli_command;

/* options.c */

bool cli_is_operand(const cli_option *option);

/* Fills `at` with a command's options, groups unfolded, and counts them. */
int cli_list_options(const cli_command *command, cli_option at[CLI_MOST_OPTIONS]);

typedef struct cli_spelling {
    char text[64];
} cli_spelling;

cli_spelling cli_spell(const cli_option *option); /* "--batch-size", or "PIPELINE" */

/* `words` ends with NULL. The fields of `args` point into it, and it is reordered. */
stk_status cli_parse(const cli_command *command, char **words, void *args);

/* help.c */

void cli_print_overview(const cli_command *const *commands);
void cli_print_help(const cli_command *command);

#endif
