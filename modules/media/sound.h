/* A stretch of a video's sound. */
#ifndef STK_MEDIA_SOUND_H
#define STK_MEDIA_SOUND_H

#include "table.h"

stk_status decode_sound(const stk_file *file, const video_header *header,
                        stk_sound_request *request);

#endif
