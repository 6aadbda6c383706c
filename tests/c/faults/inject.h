/* Makes calls to the system fail on demand. The library has no hook for that: the program defines
 * malloc() and its kin, which reaches the C library and the codecs too, and the linker sends the
 * other calls here. */
#ifndef STK_TESTS_INJECT_H
#define STK_TESTS_INJECT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum fault_kind {
    NO_MEMORY,     /* an allocation or a mapping */
    NO_THREAD,     /* EAGAIN */
    NO_DESCRIPTOR, /* EMFILE */
    IO_ERROR,      /* EIO from any call on a file or a folder */
    INTERRUPTED,   /* EINTR; when it lasts, from every other call */
    SHORT_READ,
    FAULT_KINDS,
} fault_kind;

typedef struct fault {
    fault_kind kind;
    int64_t nth; /* the call that fails, from 0, on this thread and those that it starts */
    bool lasts;  /* all later ones fail too */
} fault;

enum { NEVER = INT32_MAX, MOST_CALLS = 1 << 13 };

void start_faults(fault wanted);
void stop_faults(void);
int64_t faults_injected(void); /* since they were started */
int64_t chances_seen(fault_kind kind);
/* A hash of the stack of a call, in the last run whose fault was to come NEVER. */
uint64_t site_of(fault_kind kind, int64_t nth);
void print_first_fault(void); /* its stack, for addr2line */

void delay_reads(int microseconds);

typedef struct holdings {
    int descriptors, mappings, threads; /* the last are those not yet joined or detached */
} holdings;

/* Waits until all threads have ended. */
holdings count_holdings(void);

#endif
