/* After fork(), a child has the parent's locks but not the threads that would unlock them. */
#ifndef STK_OS_FORK_H
#define STK_OS_FORK_H

/* A number that changes in a child process. What was made under another is not to be touched. */
unsigned stk_fork_generation(void);

#endif
