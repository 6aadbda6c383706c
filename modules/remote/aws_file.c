#include "aws_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r"

enum { MAX_FILE_BYTES = 1 << 24 };

typedef struct {
    aws_file *file;
    const char *section;
    const char *parent; /* the last key that was not nested, or NULL */
    size_t parent_indent;
    bool parent_is_empty; /* Otherwise, lines that are indented under it continue its value. */
} parser;

static char *trim(char *from)
{
    from += strspn(from, BLANKS);
    for (size_t end = strlen(from); end > 0 && strchr(BLANKS, from[end - 1]); end--)
        from[end - 1] = '\0';
    return from;
}

/* No value that is read here has a comment's start or quotes in it, and people add both. */
static char *clean_value(char *value)
{
    for (char *at = value; *at; at++)
        if (strchr(BLANKS, at[0]) && (at[1] == '#' || at[1] == ';'))
            at[1] = '\0';
    value = trim(value);
    const size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static char *clean_section(char *name)
{
    char *to = name;

    for (const char *at = name; *at; at++) {
        const char c = *at == '\t' ? ' ' : *at;
        if (c != '"' && c != '\'' && (c != ' ' || to == name || to[-1] != ' '))
            *to++ = c;
    }
    *to = '\0';
    return trim(name);
}

static stk_status add_entry(parser *p, const char *parent, const char *key, const char *value)
{
    buffer *entries = &p->file->entries;

    STK_TRY(buffer_add(entries, p->section, strlen(p->section) + 1));
    if (parent) {
        STK_TRY(buffer_add(entries, parent, strlen(parent)));
        STK_TRY(buffer_add(entries, ".", 1));
    }
    STK_TRY(buffer_add(entries, key, strlen(key) + 1));
    return buffer_add(entries, value, strlen(value) + 1);
}

static stk_status parse_line(parser *p, char *line, bool *is_valid)
{
    const size_t indent = strspn(line, BLANKS);

    line = trim(line);
    if (!*line || *line == '#' || *line == ';')
        return STK_OK;
    if (*line == '[' && strchr(line, ']')) {
        *strchr(line, ']') = '\0';
        *p = (parser){.file = p->file, .section = clean_section(line + 1)};
        return add_entry(p, NULL, "", "");
    }
    const bool is_nested = p->parent && indent > p->parent_indent;
    char *separator = strpbrk(line, "=:");
    if (is_nested && (!p->parent_is_empty || !separator))
        return STK_OK;
    if (!(*is_valid = p->section && separator))
        return STK_OK;
    *separator = '\0';
    const char *key = trim(line), *value = clean_value(separator + 1);
    for (char *at = line; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (is_nested)
        return add_entry(p, p->parent, key, value);
    *p = (parser){p->file, p->section, key, indent, !*value};
    return add_entry(p, NULL, key, value);
}

stk_status parse_aws_file(const char *path, buffer *content, aws_file *file)
{
    parser p = {.file = file};
    bool is_valid = true;

    if (content->length == 0)
        return STK_OK;
    if (strlen(content->data) < content->length)
        return stk_fail(STK_ERROR_ARGUMENT, "%s has zero bytes, as UTF-16 does; save it as UTF-8",
                        path);
    /* No-break spaces come with keys that are copied from a web page. */
    for (char *at = content->data; (at = strstr(at, "\xC2\xA0"));)
        at[0] = at[1] = ' ';
    char *rest = content->data + (starts_with(content->data, "\xEF\xBB\xBF") ? 3 : 0);
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    for (int number = 1; rest; number++) {
        STK_TRY(parse_line(&p, strsep(&rest, line_end), &is_valid));
        if (!is_valid)
            return stk_fail(STK_ERROR_ARGUMENT, "line %d of %s is %s", number, path,
                            p.section ? "neither \"[profile]\" nor \"name = value\""
                                      : "not under a heading such as \"[default]\"");
    }
    return STK_OK;
}

static stk_status read_content(const char *path, FILE *stream, buffer *content)
{
    char chunk[4096];

    for (size_t bytes = 0; (bytes = fread(chunk, 1, sizeof chunk, stream)) > 0;) {
        STK_TRY(buffer_add(content, chunk, bytes));
        if (content->length > MAX_FILE_BYTES)
            return stk_fail(STK_ERROR_ARGUMENT, "%s is too large for a file of AWS's settings",
                            path);
    }
    return ferror(stream) ? stk_fail_errno("cannot read %s", path) : STK_OK;
}

stk_status read_aws_file(const char *path, aws_file *file)
{
    FILE *stream = fopen(path, "re");
    buffer content = {0};

    /* A container's user often has a home that belongs to someone else. */
    if (!stream && (errno == ENOENT || errno == ENOTDIR || (errno == EACCES && access(path, F_OK))))
        return STK_OK;
    if (!stream)
        return stk_fail_errno("cannot open %s", path);
    stk_status status = read_content(path, stream, &content);
    fclose(stream);
    if (status == STK_OK)
        status = parse_aws_file(path, &content, file);
    free(content.data);
    return status;
}

static const char *find_last(const aws_file *file, const char *section, const char *key)
{
    const char *found = NULL;

    for (size_t at = 0; at < file->entries.length;) {
        const char *fields[3];
        for (int i = 0; i < 3; i++) {
            fields[i] = file->entries.data + at;
            at += strlen(fields[i]) + 1;
        }
        if (strcmp(fields[0], section) == 0 && strcmp(fields[1], key) == 0)
            found = fields[2];
    }
    return found;
}

const char *find_setting(const aws_file *file, const char *section, const char *key)
{
    const char *value = find_last(file, section, key);

    return value && *value ? value : NULL;
}

bool has_section(const aws_file *file, const char *section)
{
    return find_last(file, section, "") != NULL;
}
