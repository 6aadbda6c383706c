/* A temporary folder of tiny files. Every path that an operator gets leads into it. */
#ifndef STK_TESTS_FUZZ_FILES_H
#define STK_TESTS_FUZZ_FILES_H

/* Makes it at the first call. It is removed at exit. */
const char *fuzz_folder(void);

#endif
