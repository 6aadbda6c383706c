/* A plug-in whose media backend the test fills in, before it has Stoker load it. */
#include <stoker/media.h>
#include <stoker/plugin.h>

STK_API stk_media_backend blank_backend;
STK_REGISTER_MEDIA_BACKEND(blank_backend);
