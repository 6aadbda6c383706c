/* Declaring, reading and refusing the kinds of argument that many operators have. */
#ifndef STK_OPS_COMMON_ARGUMENTS_H
#define STK_OPS_COMMON_ARGUMENTS_H

#include <stoker/op.h>

/* In a table: all of another table of the same struct. */
/* clang-format off */
#define STK_ALL_OF(table) {.size = sizeof(stk_param), .kind = STK_PARAM_GROUP, .group = (table)}
/* clang-format on */

/* For STK_PARAM(): where one thing lies in another, from 0 to 1, and by default in the middle. */
#define STK_POSITION .value = 0.5, .min = 0, .max = 1, .per_sample = true

/* Entry `i` of an stk_ints or stk_floats in which one value stands for all. */
#define STK_NTH(list, i) ((list).at[(list).count > 1 ? (i) : 0])
/* The same for a list that may be empty. */
#define STK_NTH_OR(list, i, fallback) ((list).count > 0 ? STK_NTH(list, i) : (fallback))

/* These fail if a list of `count` values has more than one, but not one for each. `channels` may be
 * STK_UNKNOWN, and `whose` is "input" or "result". */
stk_status stk_check_per_axis(const char *name, int64_t count, int axes);
stk_status stk_check_per_channel(const char *name, int64_t count, const char *whose,
                                 int64_t channels);

/* Fails if the user set both of two fields of `args`. */
#define STK_NOT_BOTH(ws, args, one, other)                                                         \
    stk_check_not_both(ws, &(args)->one, #one, &(args)->other, #other)
stk_status stk_check_not_both(const stk_workspace *ws, const void *one, const char *one_name,
                              const void *other, const char *other_name);

/* Fails if the user set the field `list` to an empty list. */
stk_status stk_refuse_empty_list(const stk_workspace *ws, const stk_strings *list,
                                 const char *name);

#endif
