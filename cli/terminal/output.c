#include "terminal/output.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { PAGE_WIDTH = 80, BAR_WIDTH = 24 };
#define SECONDS_BETWEEN_BARS 0.1

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards standard error, and these */
static bool bar_is_shown;
static double bar_drawn_at;

stk_status cli_print_json(json_t *report)
{
    if (!report)
        return cli_out_of_memory();
    /* As ASCII, so that JSON's own escapes stand for whatever might steer a terminal. */
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(report);
    return STK_OK;
}

void cli_print_wrapped(const char *text, int column, int indent)
{
    for (bool first = true; *(text += strspn(text, " \n")); first = false) {
        const int length = (int)strcspn(text, " \n");
        if (first ? column > 0 && column >= indent : column + 1 + length > PAGE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        const int gap = first || column == 0 ? indent - column : 1;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length;
    }
    putchar('\n');
}

static void erase_bar(void)
{
    if (bar_is_shown)
        fputs("\r\033[K", stderr);
    bar_is_shown = false;
}

static void say(const char *prefix, const char *message)
{
    pthread_mutex_lock(&lock);
    erase_bar();
    fputs(prefix, stderr);
    cli_put_message(stderr, message);
    fputc('\n', stderr);
    fflush(stderr);
    pthread_mutex_unlock(&lock);
}

void cli_warn(const char *message)
{
    say("stoker: warning: ", message);
}

void cli_error(const char *message)
{
    say("stoker: ", message);
}

/* 0 if it is no terminal, or one that cannot erase a line. */
static int terminal_width(void)
{
    const char *kind = getenv("TERM");
    struct winsize size;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind && !strcmp(kind, "dumb")))
        return 0;
    return size.ws_col ? size.ws_col : PAGE_WIDTH;
}

/* A line that wrapped could not be erased, so it is cut. */
static void draw_bar(const char *task, double done, int width)
{
    char bar[BAR_WIDTH + 1] = "", line[PAGE_WIDTH];

    memset(bar, '#', (size_t)(done * BAR_WIDTH));
    snprintf(line, (size_t)(width < PAGE_WIDTH ? width : PAGE_WIDTH), "%3d%% [%-*s] %s",
             (int)(done * 100), BAR_WIDTH, bar, task);
    erase_bar();
    cli_put_name(stderr, line);
    fflush(stderr);
    bar_is_shown = true;
}

void cli_progress(const char *task, double done)
{
    const double now = cli_seconds();

    pthread_mutex_lock(&lock);
    if (now - bar_drawn_at >= SECONDS_BETWEEN_BARS) {
        const int width = terminal_width();
        bar_drawn_at = now;
        if (width)
            draw_bar(task, done > 1 ? 1 : done > 0 ? done : 0, width);
    }
    pthread_mutex_unlock(&lock);
}

void cli_end_progress(void)
{
    pthread_mutex_lock(&lock);
    erase_bar();
    fflush(stderr);
    bar_drawn_at = 0;
    pthread_mutex_unlock(&lock);
}

double cli_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

stk_status cli_fail_file(const char *verb, const char *path)
{
    stk_fail(STK_ERROR_IO, "cannot %s '%s': %s", verb, path, strerror(errno));
    return STK_ERROR_IO;
}

stk_status cli_out_of_memory(void)
{
    return stk_fail(STK_ERROR_MEMORY, "out of memory");
}

cli_hint cli_suggest(const char *meant, const char *otherwise)
{
    cli_hint hint;

    snprintf(hint.text, sizeof hint.text, meant ? "; did you mean '%s'?" : "%s",
             meant ? meant : otherwise);
    return hint;
}

stk_status cli_write_file(const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "wb");

    if (!file)
        return cli_fail_file("write", path);
    const bool written = fwrite(data, 1, bytes, file) == bytes;
    return fclose(file) == 0 && written ? STK_OK : cli_fail_file("write", path);
}
