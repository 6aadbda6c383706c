/* The cores that this process may use. */
#ifndef STK_OS_CORES_H
#define STK_OS_CORES_H

/* How many cores this process may run on. */
int stk_core_count(void);

/* Ties the calling thread to the nth of those cores, where the system allows it. */
void stk_pin_thread(int nth);

#endif
