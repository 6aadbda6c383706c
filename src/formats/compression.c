#include "formats/compression.h"

#include "base/arith.h"

#include <string.h>

static const stk_compression kinds[] = {
    {"\x1F\x8B\x08", "gzip", "gzip -dc"},   {"BZh", "bzip2", "bzip2 -dc"},
    {"\xFD\x37zXZ", "xz", "xz -dc"},        {"\x28\xB5\x2F\xFD", "zstd", "zstd -dc"},
    {"\x04\x22\x4D\x18", "LZ4", "lz4 -dc"}, {"PK\x03\x04", "zip", "unzip -p"},
    {"\x78\x01", "zlib", "pigz -dzc"},      {"\x78\x5E", "zlib", "pigz -dzc"},
    {"\x78\x9C", "zlib", "pigz -dzc"},      {"\x78\xDA", "zlib", "pigz -dzc"},
};

const stk_compression *stk_find_compression(const void *start, size_t size)
{
    for (size_t i = 0; i < STK_COUNT(kinds); i++) {
        const size_t length = strlen(kinds[i].magic);
        if (length <= size && memcmp(start, kinds[i].magic, length) == 0)
            return &kinds[i];
    }
    return NULL;
}
