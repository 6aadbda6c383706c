#include "formats/listing.h"

#include "base/arith.h"
#include "base/hash.h"

/* A file's name, less its extension. */
typedef struct {
    const char *start, *end;
} stem;

static stem stem_at(const stk_path_table *paths, size_t index)
{
    const char *name = paths->text + paths->entries[index].name, *dot = strrchr(name, '.');

    return (stem){name, dot ? dot : strchr(name, '\0')};
}

/* How many bytes all stems share at their starts, and at their ends. */
typedef struct {
    ptrdiff_t prefix, suffix;
} affixes;

static affixes find_affixes(const stk_path_table *paths)
{
    const stem first = stem_at(paths, 0);
    affixes shared = {first.end - first.start, first.end - first.start};

    for (size_t i = 1; i < paths->count; i++) {
        const stem other = stem_at(paths, i);
        const ptrdiff_t length = other.end - other.start;
        affixes own = {0};
        while (own.prefix < STK_MIN(shared.prefix, length) &&
               other.start[own.prefix] == first.start[own.prefix])
            own.prefix++;
        while (own.suffix < STK_MIN(shared.suffix, length) &&
               other.end[-1 - own.suffix] == first.end[-1 - own.suffix])
            own.suffix++;
        shared = own;
    }
    return shared;
}

/* Of what tells a file from the others in its listing: "1" of "1_mask.png". */
static uint64_t hash_key(const stk_path_table *paths, size_t index, affixes shared)
{
    const stem s = stem_at(paths, index);
    const ptrdiff_t length = s.end - s.start - shared.prefix - shared.suffix;

    return stk_hash_bytes(STK_EMPTY_HASH, s.start + shared.prefix, (size_t)STK_MAX(length, 0));
}

int64_t stk_find_misordered(const stk_listing *first, const stk_listing *second)
{
    const stk_path_table *a = &first->paths, *b = &second->paths;

    if (!first->is_of_folder || !second->is_of_folder || a->count != b->count)
        return -1;
    const affixes of_a = find_affixes(a), of_b = find_affixes(b);
    uint64_t balance = 0;
    int64_t found = -1;

    for (size_t i = 0; i < a->count; i++) {
        const uint64_t one = hash_key(a, i, of_a), other = hash_key(b, i, of_b);
        /* Squared, since sums of FNV hashes of short texts agree too easily. */
        balance += one * one - other * other;
        if (one != other && found < 0)
            found = (int64_t)i;
    }
    return balance == 0 ? found : -1;
}
