/* Stoker's optional parts, which are shared libraries in the folder of this one. */
#ifndef STK_OS_LIBRARY_H
#define STK_OS_LIBRARY_H

/* As dlopen(): NULL is a failure, which dlerror() explains. */
void *stk_open_sibling_library(const char *file_name);

#endif
