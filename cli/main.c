/* The stoker program: finds the command, runs it, and turns how that went into an exit code. */
#include "command.h"
#include "terminal/output.h"
#include "terminal/waiting.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

extern const cli_command cli_run, cli_preview, cli_profile, cli_graph, cli_check, cli_index,
    cli_ops, cli_info;

static const cli_command *const commands[] = {
    &cli_run,   &cli_preview, &cli_profile, &cli_graph, &cli_check,
    &cli_index, &cli_ops,     &cli_info,    NULL,
};

/* docs/cli.md lists these. */
enum { EXIT_USAGE = 2, EXIT_DATA, EXIT_FILE, EXIT_MEMORY, EXIT_DEVICE };

static int exit_code(stk_status status)
{
    switch (status) {
    case STK_OK:
        return EXIT_SUCCESS;
    case STK_ERROR_ARGUMENT:
    case STK_ERROR_INDEX:
    case STK_ERROR_NAME:
        return EXIT_USAGE;
    case STK_ERROR_DATA:
        return EXIT_DATA;
    case STK_ERROR_IO:
        return EXIT_FILE;
    case STK_ERROR_MEMORY:
    case STK_ERROR_LIMIT:
        return EXIT_MEMORY;
    case STK_ERROR_DEVICE:
        return EXIT_DEVICE;
    default:
        return EXIT_FAILURE;
    }
}

static bool is_help(const char *word)
{
    return !strcmp(word, "--help") || !strcmp(word, "-h");
}

static stk_status run_command(const cli_command *command, char **words)
{
    for (char *const *word = words; *word && strcmp(*word, "--") != 0; word++) {
        if (is_help(*word)) {
            cli_print_help(command);
            return STK_OK;
        }
    }
    void *args = calloc(1, command->args_size);
    stk_status status = args ? cli_parse(command, words, args) : cli_out_of_memory();
    if (status == STK_OK)
        status = command->run(args);
    free(args);
    return status;
}

static stk_status dispatch(const char *name, char **words)
{
    const char *meant = NULL;

    if (!strcmp(name, "help") && *words)
        return dispatch(*words, (char *[]){"--help", NULL});
    if (!strcmp(name, "help") || is_help(name)) {
        cli_print_overview(commands);
        return STK_OK;
    }
    if (!strcmp(name, "--version")) {
        printf("stoker %s\n", stk_version());
        return STK_OK;
    }
    for (const cli_command *const *command = commands; *command; command++) {
        if (!strcmp((*command)->name, name))
            return run_command(*command, words);
        meant = stk_closer_name(name, meant, (*command)->name);
    }
    meant = stk_closer_name(name, meant, "--version");
    return stk_fail(STK_ERROR_NAME, "there is no command '%s'%s", name,
                    cli_suggest(meant, "; 'stoker --help' lists them").text);
}

int main(int argc, char **argv)
{
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    cli_catch_signals();
    stk_status status = argc > 1 ? dispatch(argv[1], argv + 2) : dispatch("help", argv + argc);

    cli_end_progress();
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STK_OK)
        status = stk_fail(STK_ERROR_IO, "cannot write the report: %s", strerror(errno));
    /* Only death by the signal tells a shell to stop its loop too. The handler is gone by now. */
    if (cli_interrupted())
        raise(SIGINT);
    if (status != STK_OK)
        cli_error(stk_last_error());
    return exit_code(status);
}
