/* A set of labelled files, named by `file_root`, `file_list` or `files`. */
#ifndef STK_OPS_READERS_FILE_SET_H
#define STK_OPS_READERS_FILE_SET_H

#include "ops/readers/listing.h"

typedef struct stk_file_set_args {
    const char *file_root;
    const char *file_list;
    stk_strings files;
    stk_ints labels;
    stk_strings file_filters;
    stk_strings dir_filters;
    bool case_sensitive_filter;
    bool flat;
    stk_reader_args reader;
    stk_label_kind label_kind;
    stk_strings label_texts;
    stk_strings class_names;
} stk_file_set_args;

/* Those from `dir_filters` on. Each reader describes the others in its own words. */
extern const stk_param stk_file_set_params[];

/* For `infer`. `files_name` is what the reader calls `files`. */
stk_status stk_check_file_set(const stk_workspace *ws, const stk_file_set_args *args,
                              bool has_labels, const char *files_name);

/* For `open`. `default_filters` stand in for `file_filters`. */
stk_status stk_list_file_set(stk_workspace *ws, const stk_file_set_args *args,
                             stk_strings default_filters, stk_listing *listing);

/* The label is output 1. */
void stk_shape_label(stk_workspace *ws, const stk_file_set_args *args);
stk_status stk_give_label(stk_workspace *ws, const stk_file_set_args *args,
                          const stk_listing *listing, size_t index);

#endif
