/* The plug-in for http://, https:// and s3://. It is apart so that only its users need libcurl. */
#ifndef STK_API_REMOTE_H
#define STK_API_REMOTE_H

#include "storage/router.h"

/* Loads the plug-in for one of its schemes. For any other, `*storage` is NULL. */
stk_storage_finder stk_find_remote_storage;

#endif
