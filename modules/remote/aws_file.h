/* AWS's credentials and config files, which are in the dialect of Python's configparser. */
#ifndef REMOTE_AWS_FILE_H
#define REMOTE_AWS_FILE_H

#include "text.h"

/* Starts as zeros, and ends with free(entries.data). */
typedef struct {
    buffer entries; /* section, key and value, each with its zero byte */
} aws_file;

/* A file that is not there is empty. */
stk_status read_aws_file(const char *path, aws_file *file);
/* `content` is changed. The error has `path` and the line's number, but nothing of the line. */
stk_status parse_aws_file(const char *path, buffer *content, aws_file *file);

/* NULL if there is none, or it is empty. Keys are in lower case, and one that is nested under "s3"
 * is "s3.KEY". A section's name has single blanks and no quotes, as in "profile my team". */
const char *find_setting(const aws_file *file, const char *section, const char *key);
bool has_section(const aws_file *file, const char *section);

#endif
