/* Choices, read from the fuzzer's bytes. Once those run out every roll is 0, the plainest. */
#ifndef STK_TESTS_FUZZ_DICE_H
#define STK_TESTS_FUZZ_DICE_H

#include "base/arith.h"

typedef enum wild_kind { WILD_NUMBER = 1, WILD_EXTENT = 2, WILD_FORM = 4 } wild_kind;

typedef struct dice {
    const uint8_t *at, *end;
    /* Which choices may be wild, and how readily. With all at once, little would get to run. */
    unsigned wild_kinds;
    int wildness;
} dice;

/* Up to 256 sides. */
static inline int roll(dice *d, size_t sides)
{
    return d->at < d->end ? (int)(*d->at++ % sides) : 0;
}

static inline bool one_in(dice *d, int count)
{
    return roll(d, (size_t)count) == count - 1;
}

static inline bool goes_wild(dice *d, wild_kind kind)
{
    return (d->wild_kinds & kind) && roll(d, 256) > 255 - (kind == WILD_FORM ? 1 : 4) * d->wildness;
}

#define PICK(d, array) (array)[roll(d, STK_COUNT(array))]

#endif
