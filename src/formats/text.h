/* Text files, however an editor saved them. */
#ifndef STK_FORMATS_TEXT_H
#define STK_FORMATS_TEXT_H

#include <stoker/storage.h>

#define STK_UTF8_MARK "\xEF\xBB\xBF"

/* Judges by the first two bytes. */
bool stk_is_utf16(const void *data, size_t size);

/* Fails if a file's first bytes show that it is no text, such as an archive given by mistake. */
stk_status stk_check_text_start(const stk_file *file);

/* Reads a file as one string, for the caller to free. UTF-16 becomes UTF-8 and a byte order mark
 * is dropped; other bytes are kept as they are. */
stk_status stk_read_text(const stk_storage *storage, const char *path, char **text);
/* The same for a file's content. */
stk_status stk_decode_text(const void *data, size_t size, char **text);

/* Cuts the next line out of the text at `*rest`, which moves past its LF, CRLF or CR. Gives NULL
 * at the end. */
char *stk_next_line(char **rest);

#endif
