/* The zip format, by PKWARE's APPNOTE: the directory at an archive's end, and its members.
 *
 * directory.c  reads the directory
 * names.c      members' names
 * member.c     checks and unpacks one member */
#ifndef STK_FORMATS_ZIP_ARCHIVE_H
#define STK_FORMATS_ZIP_ARCHIVE_H

#include <stoker/storage.h>

typedef struct stk_zip_member {
    size_t name;        /* an offset in `names`. A folder's ends in a slash. */
    int64_t begin, end; /* in the archive: its header, its data, and perhaps a little more */
    int64_t packed_size, size;
    uint32_t crc;
    uint32_t name_crc; /* of the name as it is stored, which the member's header repeats */
    uint16_t method;
    bool is_encrypted, is_link;
} stk_zip_member;

typedef struct stk_zip_archive {
    const char *path;        /* the file's */
    stk_zip_member *members; /* sorted by name; of several with one name, only the last */
    size_t count, capacity;
    char *names;
    size_t names_size, names_capacity;
} stk_zip_archive;

/* Free it after a failure too. */
stk_status stk_zip_read_directory(const stk_file *file, stk_zip_archive *archive);
void stk_zip_free(stk_zip_archive *archive);

static inline const char *stk_zip_name(const stk_zip_archive *archive, size_t member)
{
    return archive->names + archive->members[member].name;
}

/* The first member whose name does not come before this one. */
size_t stk_zip_lower_bound(const stk_zip_archive *archive, const char *name);
/* False past the last member. */
bool stk_zip_starts_with(const stk_zip_archive *archive, size_t member, const char *start);

/* Writes a stored name as a tidy path in UTF-8, which takes up to 3 * `length` + 1 bytes. */
void stk_zip_decode_name(const uint8_t *stored, size_t length, char *name);
/* Takes "." and empty names out of a path, and follows "..". Gives false if that led out of it. */
bool stk_zip_tidy_path(char *path);

/* Fails unless the member can be unpacked, within the limit on samples. */
stk_status stk_zip_check_member(const stk_zip_archive *archive, const stk_zip_member *member);
/* After that. `stored` has the archive's bytes from its `begin` to its `end`. */
stk_status stk_zip_unpack(const stk_zip_archive *archive, const stk_zip_member *member,
                          const uint8_t *stored, void *to);

#endif
