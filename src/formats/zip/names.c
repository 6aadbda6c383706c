#include "base/utf8.h"
#include "formats/zip/archive.h"

#include <string.h>
#include <uchar.h>

static const char16_t upper_cp437[] = u"ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒ"
                                      u"áíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐"
                                      u"└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀"
                                      u"αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00A0";

bool stk_zip_tidy_path(char *path)
{
    char *to = path;
    bool is_inside = true;

    for (const char *from = path; *from;) {
        const size_t length = strcspn(from, "/"), with_slash = length + (from[length] == '/');

        if (length == 2 && memcmp(from, "..", 2) == 0) {
            char *slash = to > path ? memrchr(path, '/', (size_t)(to - 1 - path)) : NULL;
            is_inside &= to > path;
            to = slash ? slash + 1 : path;
        } else if (length > 1 || (length == 1 && *from != '.')) {
            to = (char *)memmove(to, from, with_slash) + with_slash;
        }
        from += with_slash;
    }
    *to = '\0';
    return is_inside;
}

/* A flag is meant to tell UTF-8 from CP437, but Info-ZIP and macOS write UTF-8 without it. */
void stk_zip_decode_name(const uint8_t *stored, size_t length, char *name)
{
    *(char *)mempcpy(name, stored, length) = '\0';
    if (!stk_is_utf8(name)) {
        char *to = name;
        for (const uint8_t *at = stored; at < stored + length; at++)
            to = stk_utf8_encode(to, *at < 0x80 ? *at : upper_cp437[*at - 0x80]);
        *to = '\0';
    }
    for (char *at = name; (at = strchr(at, '\\'));)
        *at = '/';
    stk_zip_tidy_path(name);
}

size_t stk_zip_lower_bound(const stk_zip_archive *archive, const char *name)
{
    size_t low = 0, high = archive->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(stk_zip_name(archive, middle), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool stk_zip_starts_with(const stk_zip_archive *archive, size_t member, const char *start)
{
    return member < archive->count &&
           strncmp(stk_zip_name(archive, member), start, strlen(start)) == 0;
}
