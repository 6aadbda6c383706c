/* Storage: bytes by name and range. Readers use it, and plug-ins can add kinds of it.
 *
 * A name that starts with "SCHEME://" goes to the storage that is registered for that scheme, and
 * any other to the local file system. http://, https:// and s3:// are built in. */
#ifndef STOKER_STORAGE_H
#define STOKER_STORAGE_H

#include <stoker/op.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum stk_file_kind {
    STK_FILE_REGULAR,
    STK_FILE_FOLDER,
    STK_FILE_BROKEN_LINK, /* only in a listing */
    STK_FILE_OTHER,
} stk_file_kind;

/* The caller clears it, and the storage fills in what it knows. */
typedef struct stk_file_info {
    stk_file_kind kind;
    int64_t size;
    uint64_t version; /* changes when the content does, as a hash of an ETag would */
    /* Of a storage that has links or mounts. Two names of one file have the same `volume` and `id`.
     */
    bool is_link;
    uint64_t volume, id;
} stk_file_info;

/* Gets the names in a folder one by one, in any order, without links to itself and its parent. If
 * it fails, so does the listing. */
typedef stk_status stk_entry_visitor(void *context, const char *name, stk_file_kind kind);

typedef enum stk_request_kind {
    STK_REQUEST_STAT, /* calls `begin` */
    STK_REQUEST_READ, /* calls `begin`, and then `receive` with the bytes in order */
    STK_REQUEST_LIST, /* calls `visit` for one page of a folder, once all of that has arrived */
} stk_request_kind;

enum { STK_PAGE_TOKEN_SIZE = 2048 };

/* One try of one call to a service, such as an object store. If a callback fails, the service
 * returns its status at once, and leaves its error alone. */
typedef struct stk_request {
    size_t size;
    stk_request_kind kind;
    const char *name;
    int64_t offset, bytes; /* at least one byte. What lies past the object's end is left out. */
    double stall_seconds;  /* It fails, as retryable, if nothing arrives for this long. */

    /* `info` has the whole object's size, and a version of 0 if the service knows none. With
     * `ignores_range`, the bytes that follow are all of the object. */
    stk_status (*begin)(struct stk_request *request, const stk_file_info *info, bool ignores_range);
    stk_status (*receive)(struct stk_request *request, const void *data, size_t bytes);
    stk_status (*visit)(struct stk_request *request, const char *name, stk_file_kind kind);
    stk_status (*poll)(struct stk_request *request); /* to call several times a second */

    /* The service sets these. */
    char
        page[STK_PAGE_TOKEN_SIZE]; /* where a listing goes on: empty at its start, and at its end */
    double retry_after;            /* seconds, if a failure said when to try again */
} stk_request;

/* A kind of storage. Its functions are called on many threads at once, but each handle is used by
 * one at a time. They try once, name the file in their errors, and flag those with STK_RETRYABLE or
 * STK_NOT_FOUND where that applies. */
typedef struct stk_storage {
    size_t size;
    const char *scheme; /* such as "s3"; names arrive with it */
    void *context;

    stk_status (*stat)(void *context, const char *name, stk_file_info *info);
    /* Only for regular files. `name` lasts until the handle is closed. */
    stk_status (*open)(void *context, const char *name, void **handle, stk_file_info *info);
    stk_status (*read)(void *handle, int64_t offset, void *to, int64_t bytes); /* all, or fails */
    void (*close)(void *handle);
    /* NULL if it has no folders. */
    stk_status (*list)(void *context, const char *folder, stk_entry_visitor *visit, void *visitor);

    /* Instead of those five, for a service: storage where each call is slow, or has a price. The
     * engine then reads it in large ranges, caches those, and resumes one that broke off. */
    stk_status (*request)(void *context, stk_request *request);
    /* Optional: closes idle connections, when a pipeline that has made requests is destroyed. */
    void (*close_idle)(void *context);
} stk_storage;

/* Sets the service that gets the schemes which no other storage has, for the whole process. It is
 * copied, and needs only `request`. Call it before any pipeline is built; NULL is none. */
STK_API stk_status stk_set_fallback_service(const stk_storage *service);

/* Takes the password and the query out of each address in a text. The library does this to every
 * error, warning and sample's source. */
STK_API void stk_hide_secrets(char *text);

/* Credentials for s3://, where AWS's variables and files have no keys. */

typedef struct stk_s3_credentials {
    size_t size;
    char access_key_id[256], secret_access_key[256];
    char session_token[8192]; /* may be empty */
} stk_s3_credentials;

typedef struct stk_s3_credential_source {
    size_t size;
    /* Called on any threads, even at once: each minute that S3 is read, and after it has refused a
     * request. `credentials` arrives empty, and stays so for anonymous access. */
    stk_status (*get)(void *context, bool after_refusal, stk_s3_credentials *credentials);
    void *context;
} stk_s3_credential_source;

/* For the whole process. The source must last as long as that; NULL is none. */
STK_API void stk_set_s3_credential_source(const stk_s3_credential_source *source);
/* For a service. Without a source, it leaves `credentials` as it is. */
STK_API stk_status stk_ask_s3_credential_source(bool after_refusal,
                                                stk_s3_credentials *credentials);

/* Reading. */

/* The storage for a node's callbacks. It takes every scheme, retries by the pipeline's options, and
 * starts relative names at the working directory of the build. It lasts until `close` returns. */
STK_API const stk_storage *stk_node_storage(const stk_workspace *ws);

/* The same, for a program. Of the options, it takes those for retries, the cache, warnings and
 * progress, and their texts must outlive it. */
struct stk_options;
STK_API stk_status stk_storage_create(const struct stk_options *options,
                                      const stk_storage **storage);
STK_API void stk_storage_destroy(const stk_storage *storage); /* accepts NULL */

/* An open file, for one thread at a time. */
typedef struct stk_file {
    const char *path; /* the caller's, which must last until it is closed */
    int64_t size;     /* when it was opened */
    const stk_storage *storage;
    void *handle;
} stk_file;

/* After a failure there is nothing to close. */
STK_API stk_status stk_file_open(stk_file *file, const stk_storage *storage, const char *path);
STK_API stk_status stk_file_read(const stk_file *file, int64_t offset, void *to, int64_t bytes);
STK_API void stk_file_close(const stk_file *file);
/* Bytes of the caller's, as a file that is not to be closed. */
STK_API stk_file stk_file_in_memory(const void *bytes, int64_t size);

/* Reads a part of a file that holds many samples. The node keeps some such files open. It fails if
 * the file has to be opened, and no longer has the `size` that it had at build. */
STK_API stk_status stk_read_range(stk_workspace *ws, const char *path, int64_t size, int64_t offset,
                                  void *to, int64_t bytes);

#ifdef __cplusplus
}
#endif
#endif
