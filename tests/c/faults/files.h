/* The files that the scenarios read, in a temporary folder that becomes the working directory. */
#ifndef STK_TESTS_FILES_H
#define STK_TESTS_FILES_H

/* A cmocka group's setup and teardown. The link "seeds" leads to the fuzzers' seeds. */
int make_files(void **state);
int remove_files(void **state);

#endif
