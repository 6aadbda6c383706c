/* The pages of an Ogg file that is in memory. The decoders pass over one that is damaged or
 * missing, and libsndfile reads only the first of several streams. */
#ifndef STK_MEDIA_OGG_PAGES_H
#define STK_MEDIA_OGG_PAGES_H

#include "media/audio_headers.h"

/* Sets `last_page_length`. Checksums are left to the next function, unless it needs the backend. */
stk_status stk_check_ogg_pages(stk_audio_source *source);

/* The bytes of a run of pages whose checksums hold. It starts as zeros. */
typedef struct stk_checked_pages {
    int64_t begin, end;
} stk_checked_pages;

/* Of the pages that hold any of these bytes, so that a window need not pay for the whole file. */
stk_status stk_check_ogg_checksums(const stk_audio_source *source, stk_checked_pages *checked,
                                   int64_t begin, int64_t end);

#endif
