#include "ops/readers/file_set.h"

#include "base/error.h"
#include "base/hash.h"
#include "formats/zip/top_folder.h"
#include "ops/common/arguments.h"

#include <inttypes.h>
#include <stdio.h>

enum { LABEL = 1 };

const stk_param stk_file_set_params[] = {
    STK_PARAM(STRINGS, stk_file_set_args, dir_filters, .optional = true,
              .doc = "Shell patterns for the names of the class folders; others get no label. By "
                     "default, all that are not hidden. Not applied to `file_list` or `files`."),
    STK_PARAM(BOOL, stk_file_set_args, case_sensitive_filter,
              .doc = "Whether the patterns tell upper case from lower case."),
    STK_PARAM(BOOL, stk_file_set_args, flat,
              .doc =
                  "For a `file_root` without classes: takes its own files too, and labels all 0."),
    STK_READER_PARAMS(stk_file_set_args, reader),
    STK_PARAM(CHOICE, stk_file_set_args, label_kind,
              .choices = STK_WORDS("integer", "name", "float"), .text = "integer",
              .doc = "What `labels` or the labels in `file_list` are. The names of classes are "
                     "numbered from 0 in sorted order, and real numbers come as float32."),
    STK_PARAM(STRINGS, stk_file_set_args, label_texts, .optional = true,
              .doc = "Instead of `labels`, as a list would spell them. C programs give names and "
                     "real numbers this way."),
    STK_PARAM(STRINGS, stk_file_set_args, class_names, .optional = true,
              .doc = "With label_kind=\"name\": all the names, in the order of their numbers. It "
                     "makes two splits agree, though one lacks a class."),
    {0},
};

static stk_status check_labels(const stk_workspace *ws, const stk_file_set_args *args,
                               bool has_labels, const char *files_name)
{
    const int64_t count = args->labels.count + args->label_texts.count;

    STK_TRY(STK_NOT_BOTH(ws, args, labels, label_texts));
    STK_TRY(stk_refuse_empty_list(ws, &args->class_names, "class_names"));
    if (args->class_names.count && args->label_kind != STK_LABEL_NAME)
        return stk_fail(STK_ERROR_ARGUMENT, "`class_names` needs label_kind=\"name\"");
    if (args->label_kind != STK_LABEL_INTEGER && !has_labels && !args->file_list)
        return stk_fail(STK_ERROR_ARGUMENT, "`label_kind` needs `labels` or `file_list`");
    if (!has_labels)
        return STK_OK;
    if (!args->files.count)
        return stk_fail(STK_ERROR_ARGUMENT, "`labels` can only be given with `%s`", files_name);
    if (count != args->files.count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`labels` must be as long as `%s`, which has %" PRId64
                        " entries, but has %" PRId64,
                        files_name, args->files.count, count);
    return STK_OK;
}

stk_status stk_check_file_set(const stk_workspace *ws, const stk_file_set_args *args,
                              bool has_labels, const char *files_name)
{
    STK_TRY(stk_refuse_empty_list(ws, &args->file_filters, "file_filters"));
    STK_TRY(stk_refuse_empty_list(ws, &args->dir_filters, "dir_filters"));
    if (args->flat && (args->files.count || args->file_list || args->dir_filters.count))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`flat` cannot be combined with `%s`, `file_list` or `dir_filters`",
                        files_name);
    return check_labels(ws, args, has_labels, files_name);
}

static stk_status explain_no_files(const stk_file_set_args *args, const stk_folder_findings *found)
{
    const char *root = args->file_root;

    if (args->flat && found->other_files.count)
        return stk_fail(STK_ERROR_DATA,
                        "\"%s\" holds no files to read, but others such as \"%s\", which "
                        "`file_filters` can include",
                        root, found->other_files.example);
    if (args->flat)
        return stk_fail(STK_ERROR_DATA, "\"%s\" holds no files", root);
    if (found->loose_files.count)
        return stk_fail(STK_ERROR_DATA,
                        "the files in \"%s\", such as \"%s\", are not in a folder for each class; "
                        "to read them without labels, pass flat=True",
                        root, found->loose_files.example);
    if (found->other_files.count)
        return stk_fail(STK_ERROR_DATA,
                        "no file in the class folders of \"%s\" matches `file_filters`; they hold "
                        "files such as \"%s\"",
                        root, found->other_files.example);
    if (found->classes)
        return stk_fail(STK_ERROR_DATA, "the class folders of \"%s\" hold no files", root);
    return stk_fail(STK_ERROR_DATA, "\"%s\" has no class folders%s", root,
                    args->dir_filters.count ? " that match `dir_filters`" : "");
}

static bool matches_any(const stk_path_table *paths, const char *const *pattern)
{
    const stk_name_filter filter = {.patterns = {pattern, 1}};

    for (size_t i = 0; i < paths->count; i++)
        if (stk_filter_takes_file(&filter, paths->text + paths->entries[i].name))
            return true;
    return false;
}

/* To take them by default would renumber the samples of runs that are under way. They are
 * no flaw in the data set, so the warning is advice from the pipeline, and not the node's. */
static void warn_of_rare_files(stk_workspace *ws, const stk_file_set_args *args,
                               stk_strings default_filters, const stk_path_table *paths,
                               const stk_folder_findings *found)
{
    const size_t count = found->rare_files.count;
    const bool has_audio = found->rare_endings >> STK_RARE_IMAGE_PATTERNS;
    const bool takes_images =
        stk_filter_takes_file(&(stk_name_filter){.patterns = default_filters}, "a.jpg");
    char patterns[1024] = "", *end = patterns;

    if (count == 0 || args->file_filters.count || !takes_images)
        return;
    for (int64_t i = 0; i < default_filters.count; i++)
        if (matches_any(paths, &default_filters.at[i]))
            end = stpcpy(stpcpy(stpcpy(end, ", \""), default_filters.at[i]), "\"");
    for (int64_t i = 0; i < stk_rare_patterns.count; i++)
        if (found->rare_endings >> i & 1)
            end = stpcpy(stpcpy(stpcpy(end, ", \""), stk_rare_patterns.at[i]), "\"");
    stk_warn_pipeline(
        stk_workspace_options(ws),
        "%zu %s%s in \"%s\" %s left out for an unusual ending, such as \"%s\". To include "
        "them, rename them or pass file_filters=[%s]; first convert any whose format "
        "the decoders lack",
        count, has_audio ? "file" : "image", count == 1 ? "" : "s", args->file_root,
        count == 1 ? "is" : "are", found->rare_files.example, patterns + strlen(", "));
}

static stk_status list_folder(stk_workspace *ws, const stk_file_set_args *args,
                              stk_strings default_filters, stk_listing *listing)
{
    stk_path_table *paths = &listing->paths;
    const stk_name_filter classes = {args->dir_filters, args->case_sensitive_filter};
    stk_name_filter files = {args->file_filters, args->case_sensitive_filter};
    stk_folder_findings found;

    listing->is_of_folder = true;
    if (files.patterns.count == 0)
        files.patterns = default_filters;
    STK_TRY(args->flat ? stk_zip_find_files(listing->zip, files)
                       : stk_zip_find_classes(listing->zip, classes, files));
    STK_TRY(args->flat ? stk_list_files(paths, listing->storage, files, &found)
                       : stk_list_classes(paths, &listing->labels, listing->storage, classes, files,
                                          &found));
    stk_warn_of_finding(ws, args->file_root, &found.broken_links, "broken links are skipped");
    if (paths->count == 0)
        return explain_no_files(args, &found);
    warn_of_rare_files(ws, args, default_filters, paths, &found);
    stk_warn_of_finding(ws, args->file_root, &found.empty_classes,
                        "classes with no samples keep their labels");
    /* A few pictures beside the classes are usual. This many suggest a flat data set. */
    if (found.loose_files.count > paths->count)
        stk_warn_of_finding(ws, args->file_root, &found.loose_files,
                            "files outside the class folders are skipped");
    return STK_OK;
}

static stk_status label_file(const stk_file_set_args *args, stk_listing *listing, int64_t index)
{
    int32_t *label = &listing->paths.entries[index].label;
    char number[24];

    if (args->label_texts.count)
        return stk_parse_label(&listing->labels, args->label_texts.at[index], label);
    snprintf(number, sizeof number, "%" PRId64, args->labels.at[index]);
    return stk_parse_label(&listing->labels, number, label);
}

static stk_status list_given_files(const stk_file_set_args *args, stk_listing *listing)
{
    STK_TRY(stk_listing_add(&listing->paths, args->files));
    for (int64_t i = 0; i < args->labels.count + args->label_texts.count; i++)
        STK_TRY(stk_error_prefix(label_file(args, listing, i), "labels[%" PRId64 "]: ", i));
    return STK_OK;
}

/* The names of class folders are in the paths. */
static uint64_t fingerprint(const stk_listing *listing)
{
    uint64_t hash = stk_path_table_fingerprint(&listing->paths);

    for (size_t i = 0; !listing->is_of_folder && i < listing->labels.count; i++)
        hash = stk_hash_text(hash, listing->labels.names[i]);
    return hash;
}

static stk_status number_classes(stk_workspace *ws, const stk_file_set_args *args,
                                 stk_listing *listing)
{
    const char *alike[2] = {NULL, NULL};

    STK_TRY(stk_number_classes(&listing->labels, args->class_names, &listing->paths));
    if (!args->class_names.count)
        STK_TRY(stk_find_alike_classes(&listing->labels, alike));
    if (alike[0])
        stk_warn(ws,
                 "the labels \"%.200s\" and \"%.200s\" count as two classes; if that is meant, "
                 "list all in `class_names`",
                 alike[0], alike[1]);
    return STK_OK;
}

stk_status stk_list_file_set(stk_workspace *ws, const stk_file_set_args *args,
                             stk_strings default_filters, stk_listing *listing)
{
    listing->labels.kind = args->label_kind;
    STK_TRY(stk_listing_start(ws, listing, args->file_root, args->file_list));
    if (args->files.count)
        STK_TRY(list_given_files(args, listing));
    else if (args->file_list)
        STK_TRY(stk_listing_read_list(ws, listing, args->file_list, true));
    else
        STK_TRY(list_folder(ws, args, default_filters, listing));
    if (args->label_kind == STK_LABEL_NAME)
        STK_TRY(number_classes(ws, args, listing));
    return stk_listing_finish(ws, listing, fingerprint(listing));
}

void stk_shape_label(stk_workspace *ws, const stk_file_set_args *args)
{
    stk_shape_output(ws, LABEL, args->label_kind == STK_LABEL_FLOAT ? STK_FLOAT32 : STK_INT32, 1,
                     (const int64_t[]){1});
}

stk_status stk_give_label(stk_workspace *ws, const stk_file_set_args *args,
                          const stk_listing *listing, size_t index)
{
    stk_shape_label(ws, args);
    STK_TRY(stk_allocate_output(ws, LABEL));
    memcpy(stk_output(ws, LABEL)->data, &listing->paths.entries[index].label, sizeof(int32_t));
    return STK_OK;
}
