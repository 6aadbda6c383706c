/* Counting the memory that one piece of work holds, on any device, and refusing it more. */
#ifndef STK_TENSOR_ACCOUNT_H
#define STK_TENSOR_ACCOUNT_H

#include <stdatomic.h>
#include <stoker/types.h>

typedef struct stk_account {
    atomic_int
        references; /* its creator's, and one for each charge: buffers may outlive the work */
    _Atomic int64_t bytes, peak;
    int64_t limit;
} stk_account;

/* On whose behalf a thread takes buffers. */
typedef struct stk_payer {
    stk_account *account;
    void (*make_room)(void *context); /* called once new memory is charged, before it is taken */
    void *context;
    int64_t refused; /* what the account would have come to */
} stk_payer;

typedef struct stk_charge {
    stk_account *account; /* NULL if nobody pays */
    int64_t bytes;
} stk_charge;

stk_status stk_account_create(int64_t limit, stk_account **account);
void stk_account_release(stk_account *account);

stk_payer *stk_set_payer(stk_payer *or_null); /* of this thread; gives the one before */
/* Fails with STK_ERROR_LIMIT, and no charge, if the payer's account would pass its limit. */
stk_status stk_charge_payer(size_t bytes, stk_charge *charge);
void stk_make_room(void);
void stk_refund(stk_charge charge);

#endif
