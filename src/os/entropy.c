#include "os/entropy.h"

#include "os/clock.h"

#include <sys/random.h>
#include <unistd.h>

uint64_t stk_entropy(void)
{
    uint64_t bits = 0;

    if (getrandom(&bits, sizeof bits, GRND_NONBLOCK) != sizeof bits)
        bits = (uint64_t)stk_now_ns() ^ (uint64_t)gettid() << 40;
    return bits;
}
