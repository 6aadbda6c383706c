/* Plug-ins: shared libraries that add operators, stream passes, storage and a media backend.
 *
 * A plug-in registers each descriptor with one macro, at file scope, in any of its C or C++ files:
 *
 *     static const stk_op invert = {.size = sizeof(stk_op), .name = "acme.invert", ...};
 *     STK_REGISTER_OPERATOR(invert);
 *
 * The macro runs no code. The linker gathers the entries, and the library exports one symbol that
 * leads to them. stk_load_plugin(), in <stoker/stoker.h>, loads it. */
#ifndef STOKER_PLUGIN_H
#define STOKER_PLUGIN_H

#include <stoker/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only when old plug-ins would break. Structs that start with their size grow without. */
#define STK_ABI_VERSION 1

typedef enum stk_plugin_kind {
    STK_PLUGIN_OPERATOR = 1,  /* a stk_op */
    STK_PLUGIN_STREAM_PASS,   /* a stk_stream_pass */
    STK_PLUGIN_STORAGE,       /* a stk_storage */
    STK_PLUGIN_MEDIA_BACKEND, /* a stk_media_backend */
} stk_plugin_kind;

/* Entries are registered in the order of their files' names and lines. */
typedef struct stk_plugin_entry {
    const void *descriptor;
    const char *file;
    int line;
    stk_plugin_kind kind;
} stk_plugin_entry;

typedef struct stk_plugin_manifest {
    uint64_t abi_version; /* first, in every version */
    const stk_plugin_entry *begin, *end;
} stk_plugin_manifest;

#if __has_attribute(retain)
#define STK_RETAINED_ used, retain
#else
#define STK_RETAINED_ used
#endif

/* `descriptor` is the name of a variable. The alignment keeps compilers from padding the list. */
#define STK_REGISTER_(kind, descriptor)                                                            \
    static const stk_plugin_entry stk_entry_##descriptor                                           \
        __attribute__((STK_RETAINED_, section("stk_plugin_entries"), aligned(sizeof(void *)))) = { \
            &(descriptor), __FILE__, __LINE__, (kind)}

#define STK_REGISTER_OPERATOR(descriptor) STK_REGISTER_(STK_PLUGIN_OPERATOR, descriptor)
#define STK_REGISTER_STORAGE(descriptor) STK_REGISTER_(STK_PLUGIN_STORAGE, descriptor)
#define STK_REGISTER_MEDIA_BACKEND(descriptor) STK_REGISTER_(STK_PLUGIN_MEDIA_BACKEND, descriptor)

/* Each file of a plug-in defines the entry symbol, and the linker keeps one. A program that has
 * this header only through <stoker/pass.h> can leave it out. */
#ifndef STK_NO_PLUGIN_MANIFEST
#define STK_LINKER_MADE_ __attribute__((weak, visibility("hidden")))
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern STK_LINKER_MADE_ const stk_plugin_entry __start_stk_plugin_entries[];
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern STK_LINKER_MADE_ const stk_plugin_entry __stop_stk_plugin_entries[];
extern STK_API const stk_plugin_manifest stk_plugin __attribute__((weak));
const stk_plugin_manifest stk_plugin = {STK_ABI_VERSION, __start_stk_plugin_entries,
                                        __stop_stk_plugin_entries};
#endif

#ifdef __cplusplus
}
#endif
#endif
