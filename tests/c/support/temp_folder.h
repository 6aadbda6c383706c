/* A folder for each test. */
#ifndef STK_TESTS_TEMP_FOLDER_H
#define STK_TESTS_TEMP_FOLDER_H

#include "testing.h"

extern char temp_folder[64];

int make_temp_folder(void **state);
int remove_temp_folder(void **state);
#define WITH_TEMP_FOLDER(name)                                                                     \
    cmocka_unit_test_setup_teardown(name, make_temp_folder, remove_temp_folder)

/* Makes a file in it, and the folders on the way. */
void write_temp_file(const char *name, const char *text);

#endif
