/* FFmpeg's log and its error codes, as Stoker's errors. */
#ifndef STK_MEDIA_ERRORS_H
#define STK_MEDIA_ERRORS_H

#include <stoker/op.h>

/* Between these two, what FFmpeg logs on this thread is not printed. The second hands its argument
 * back. */
typedef enum media_kind { VIDEO_FILE, AUDIO_FILE } media_kind;
void enter_ffmpeg(media_kind kind);
stk_status leave_ffmpeg(stk_status status);

/* Of the file in hand; the second gives "video" or "audio". */
media_kind current_kind(void);
const char *kind_name(void);

/* The first error that has been logged since the last clearing, or NULL. */
const char *logged_error(void);
bool demuxer_logged_error(void); /* and not a parser or a decoder */
void clear_logged_error(void);

/* Fails with the text, and then that error or else what the code means. */
stk_status fail_in_ffmpeg(int code, const char *format, ...) STK_PRINTF(2, 3);
stk_status fail_out_of_memory(void);
stk_status fail_cut_short(const char *format, ...) STK_PRINTF(1, 2);

#endif
