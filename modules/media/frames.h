/* Decoding the frames that are wanted of an excerpt, and as few others as possible. */
#ifndef STK_MEDIA_FRAMES_H
#define STK_MEDIA_FRAMES_H

#include <stoker/media.h>

/* As stk_media_backend's `decode` and `close_decoder`. */
stk_status decode_frames(void **kept, const stk_decode_request *request);
void close_kept_decoder(void *kept);

#endif
