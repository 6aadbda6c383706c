/* Files and folders, by path or by address. */
#ifndef CLI_DATA_FILES_H
#define CLI_DATA_FILES_H

#include <stoker/stoker.h>
#include <stoker/storage.h>

/* Whether a name starts with a scheme, and is no local file's. */
bool cli_is_address(const char *name);

stk_status cli_look_up(const char *name, stk_file_info *info);

/* Matches a name, less its query, to a shell's pattern in any case. */
bool cli_is_named(const char *name, const char *pattern);

/* Reads a whole file of at most `most` bytes. The caller frees `*data`, even after a failure. */
stk_status cli_read_file(const char *name, int64_t most, char **data, size_t *bytes);
/* The same for the start of a file of any size. Both leave room for one byte more. */
stk_status cli_read_start(const char *name, int64_t most, char **data, size_t *bytes);

typedef struct cli_names {
    char **at;
    int64_t count, capacity;
    bool skipped_folders; /* A listing met some that are not hidden. */
} cli_names;

stk_status cli_add_name(cli_names *names, const char *name);
void cli_free_names(cli_names *names);

static inline stk_strings cli_strings(const cli_names *names)
{
    return (stk_strings){(const char *const *)names->at, names->count};
}

/* Adds the paths of a folder's files, but for hidden ones, in sorted order. */
stk_status cli_list_folder(const char *folder, cli_names *names);

/* Adds the files that a pattern matches, or else the pattern: a reader expands ranges. In an
 * address, only the last part can have wildcards. */
stk_status cli_match_files(const char *pattern, cli_names *names);

#endif
