/* The process's media backend. */
#ifndef STK_MEDIA_BACKEND_H
#define STK_MEDIA_BACKEND_H

#include <stoker/media.h>

/* Loads Stoker's own, unless one has been set. An error names the subject that needs it. */
stk_status stk_find_media_backend(const char *subject, const stk_media_backend **backend);
/* For pipelines that are built from now on. It must last for good. */
void stk_set_media_backend(const stk_media_backend *backend);

#endif
