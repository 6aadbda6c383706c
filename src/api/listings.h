/* What a pipeline tells of its readers of single files. */
#ifndef STK_API_LISTINGS_H
#define STK_API_LISTINGS_H

#include "plan/plan.h"

/* Warns once if two readers found the same names in their folders, but in different orders. */
void stk_warn_of_misordered_folders(const stk_plan *plan);

#endif
