#include "formats/list_header.h"

#include "formats/csv.h"

#include <ctype.h>
#include <string.h>

#define SEPARATORS STK_BLANKS STK_LIST_DELIMITERS

bool stk_is_called(const char *field, const char *words)
{
    char word[32] = " ";
    size_t length = 1;

    for (; *field && length < sizeof word - 2; field++)
        if (isalnum((unsigned char)*field))
            word[length++] = (char)(*field | ('a' - 'A'));
    word[length] = ' ';
    return strstr(words, word);
}

char *stk_find_end_of_file_name(char *row)
{
    enum { LONGEST_EXTENSION = 5 };
    char *found = NULL;

    for (char *dot = strchr(row, '.'); dot; dot = strchr(dot + 1, '.')) {
        char *end = dot + 1;
        while (isalnum((unsigned char)*end))
            end++;
        if (!isalpha((unsigned char)dot[1]) || end - dot > 1 + LONGEST_EXTENSION)
            continue;
        end += *end == '"';
        const size_t gap = strspn(end, SEPARATORS);
        if (gap > 0 && end[gap])
            found = end;
    }
    return found;
}

/* Where the columns of some sort are. */
typedef struct {
    const char *words;
    int count, place;
} matches;

static bool name_columns(const char *row, char delimiter, stk_label_kind kind, bool of_videos,
                         stk_list_header *header)
{
    matches paths = {.words = of_videos ? " path file filename filepath video videopath videoname "
                                        : " path file filename filepath image imagepath imagename "
                                          "img imgpath imgname "};
    matches labels = {.words = " label labelid class classid target category categoryid "};
    matches names = {.words = " labelname classname categoryname "};
    matches starts = {.words = " start starttime timestart startframe startsec begin ",
                      .place = -1};
    matches ends = {.words = " end endtime timeend endframe endsec stop stopframe ", .place = -1};
    matches *const sorts[] = {
        &paths, &labels, &starts, &ends, kind == STK_LABEL_NAME ? &names : NULL, NULL};
    char copy[4096], *rest = copy;
    int count = 0;

    if (strlen(row) >= sizeof copy)
        return false;
    memcpy(copy, row, strlen(row) + 1);
    for (const char *name; (name = stk_csv_next_field(&rest, delimiter)); count++)
        for (matches *const *sort = sorts; *sort; sort++)
            if (stk_is_called(name, (*sort)->words)) {
                (*sort)->count++;
                (*sort)->place = count;
            }
    if (names.count)
        labels = names;
    if (paths.count != 1 || labels.count != 1)
        return false;
    /* A path and then a label need no guide, and their rows may be spelled more freely. */
    header->columns = count > 2 || paths.place > labels.place ? count : 0;
    header->delimiter = delimiter;
    header->path = paths.place;
    header->label = labels.place;
    header->start = starts.place;
    header->end = ends.place;
    return true;
}

static bool names_columns(const char *row, stk_label_kind kind, bool of_videos,
                          stk_list_header *header)
{
    for (const char *delimiter = STK_LIST_DELIMITERS "\t"; *delimiter; delimiter++)
        if (name_columns(row, *delimiter, kind, of_videos, header))
            return true;
    return false;
}

/* Other names of columns, such as "photo;breed", have neither a path's marks nor a label's digits.
 * Any other row is taken for a sample, so that a faulty one is reported and not dropped. */
static bool may_be_header(const char *row)
{
    const char *first = row + strspn(row, STK_BLANKS), *gap = first + strcspn(first, SEPARATORS);

    return gap[strspn(gap, SEPARATORS)] && !strpbrk(row, "./0123456789");
}

static char delimiter_of(const char *row)
{
    size_t length = strlen(row);

    while (length > 0 && strchr(SEPARATORS, row[length - 1]))
        length--;
    for (const char *delimiter = ";,"; *delimiter; delimiter++)
        if (strchrnul(row, *delimiter) < row + length)
            return *delimiter;
    return '\0';
}

/* A title may name a file too, but goes on with several words. */
static bool may_be_title(char *row, char delimiter)
{
    const char *rest = stk_find_end_of_file_name(row);

    if (!rest)
        return true;
    rest += strspn(rest, " ");
    const char *gap = rest + strcspn(rest, SEPARATORS);
    return *rest != delimiter && gap[strspn(gap, SEPARATORS)];
}

static stk_list_header find_other_header(char *const *rows, int count, stk_label_kind kind)
{
    stk_list_header header = {0};
    int first_file = 0;

    while (first_file < count && !stk_find_end_of_file_name(rows[first_file]))
        first_file++;
    header.doubtful_rows = first_file < count ? first_file : 0;
    /* Where labels are words, "a,b" may be a sample, unless the rows after it look different. */
    if (header.doubtful_rows > 0 && may_be_header(rows[first_file - 1]))
        header.rows = first_file;
    else if (count > 0 && may_be_header(rows[0]) && kind != STK_LABEL_NAME)
        header.rows = 1;
    if (header.rows > 0)
        header.delimiter = delimiter_of(rows[header.rows - 1]);
    return header;
}

stk_list_header stk_find_list_header(char *const *rows, int count, stk_label_kind kind,
                                     bool of_videos)
{
    stk_list_header header = {0};
    int at = 0;

    while (at < count && !names_columns(rows[at], kind, of_videos, &header))
        at++;
    if (at == count)
        return find_other_header(rows, count, kind);
    for (int i = 0; i < at; i++)
        if (!may_be_title(rows[i], header.delimiter))
            return (stk_list_header){.misplaced_row = at};
    header.rows = at + 1;
    return header;
}
