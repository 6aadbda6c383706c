#include "errors.h"

#include <libavformat/avformat.h>
#include <libavutil/error.h>
#include <libavutil/log.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_SIZE = 200 };

static _Thread_local bool is_inside, is_from_demuxer;
static _Thread_local media_kind kind_in_hand;
static _Thread_local char first_error[TEXT_SIZE];

static void log_message(void *context, int level, const char *format, va_list args)
{
    if (!is_inside) {
        av_log_default_callback(context, level, format, args);
    } else if ((level & 0xFF) <= AV_LOG_ERROR && !*first_error) {
        vsnprintf(first_error, sizeof first_error, format, args);
        first_error[strcspn(first_error, "\n")] = '\0';
        is_from_demuxer = context && *(const AVClass **)context == avformat_get_class();
    }
}

/* There is one callback for the process, and another library may have set its own since. */
void enter_ffmpeg(media_kind kind)
{
    kind_in_hand = kind;
    av_log_set_callback(log_message);
    is_inside = true;
    clear_logged_error();
}

stk_status leave_ffmpeg(stk_status status)
{
    is_inside = false;
    return status;
}

media_kind current_kind(void)
{
    return kind_in_hand;
}

const char *kind_name(void)
{
    return kind_in_hand == VIDEO_FILE ? "video" : "audio";
}

const char *logged_error(void)
{
    return *first_error ? first_error : NULL;
}

bool demuxer_logged_error(void)
{
    return *first_error && is_from_demuxer;
}

void clear_logged_error(void)
{
    *first_error = '\0';
    errno = 0;
}

stk_status fail_in_ffmpeg(int code, const char *format, ...)
{
    char text[TEXT_SIZE];
    va_list args;

    /* FFmpeg also has this code for a size in the file that it finds absurd. */
    if (code == AVERROR(ENOMEM) && errno == ENOMEM)
        return fail_out_of_memory();
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return stk_fail(STK_ERROR_DATA, "%s (FFmpeg: %s)", text,
                    *first_error ? first_error : av_err2str(code));
}

stk_status fail_out_of_memory(void)
{
    stk_fail(STK_ERROR_MEMORY, "out of memory for reading %s", kind_name());
    return STK_ERROR_MEMORY;
}

stk_status fail_cut_short(const char *format, ...)
{
    char text[TEXT_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return stk_flag_error(stk_fail(STK_ERROR_DATA, "the %s is cut short: %s", kind_name(), text),
                          STK_TRUNCATED);
}
