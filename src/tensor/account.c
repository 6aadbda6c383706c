#include "tensor/account.h"

#include "base/alloc.h"
#include "base/error.h"

static _Thread_local stk_payer *payer;

stk_status stk_account_create(int64_t limit, stk_account **account)
{
    STK_TRY(STK_NEW(*account, 1));
    atomic_init(&(*account)->references, 1);
    (*account)->limit = limit;
    return STK_OK;
}

void stk_account_release(stk_account *account)
{
    if (account && atomic_fetch_sub(&account->references, 1) == 1)
        stk_free(account);
}

stk_payer *stk_set_payer(stk_payer *or_null)
{
    stk_payer *before = payer;

    payer = or_null;
    return before;
}

stk_status stk_charge_payer(size_t bytes, stk_charge *charge)
{
    *charge = (stk_charge){0};
    if (!payer)
        return STK_OK;
    stk_account *account = payer->account;
    int64_t held = account->bytes, wanted = 0;
    do {
        if (__builtin_add_overflow(held, bytes, &wanted))
            wanted = INT64_MAX;
        if (wanted > account->limit) {
            payer->refused = wanted;
            return stk_fail(STK_ERROR_LIMIT, "cannot take %zu more bytes", bytes);
        }
    } while (!atomic_compare_exchange_weak(&account->bytes, &held, wanted));

    int64_t peak = account->peak;
    while (peak < wanted && !atomic_compare_exchange_weak(&account->peak, &peak, wanted))
        continue;
    account->references++;
    *charge = (stk_charge){account, wanted - held};
    return STK_OK;
}

void stk_make_room(void)
{
    if (payer)
        payer->make_room(payer->context);
}

void stk_refund(stk_charge charge)
{
    if (!charge.account)
        return;
    charge.account->bytes -= charge.bytes;
    stk_account_release(charge.account);
}
