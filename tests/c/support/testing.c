#include "testing.h"

#include "base/arith.h"
#include "base/random.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

stk_random test_random(uint64_t trial)
{
    const char *seed = getenv("STOKER_TEST_SEED");
    return stk_random_stream(seed ? strtoull(seed, NULL, 10) : 1, trial);
}

int64_t random_between(stk_random *random, int64_t least, int64_t greatest)
{
    return least + (int64_t)stk_random_below(random, (uint64_t)(greatest - least + 1));
}

void fill_randomly(stk_random *random, void *memory, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += 4) {
        const uint32_t bits = stk_random_bits(random);
        memcpy((char *)memory + done, &bits, STK_MIN(bytes - done, 4));
    }
}

guarded guarded_alloc(size_t bytes, bool guard_start)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = stk_align_up(bytes, page);
    guarded memory = {.mapped = usable + 2 * page};

    memory.mapping = mmap(NULL, memory.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory.mapping, MAP_FAILED);
    char *first = (char *)memory.mapping + page;
    if (usable > 0) /* QEMU refuses to protect no bytes */
        assert_int_equal(mprotect(first, usable, PROT_READ | PROT_WRITE), 0);
    memory.data = guard_start ? first : first + usable - bytes;
    return memory;
}

void guarded_free(guarded memory)
{
    munmap(memory.mapping, memory.mapped);
}
