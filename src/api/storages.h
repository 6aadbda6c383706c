/* The kinds of storage that a pipeline can reach. */
#ifndef STK_API_STORAGES_H
#define STK_API_STORAGES_H

#include "storage/router.h"

stk_storage_finder stk_find_storage;

#endif
