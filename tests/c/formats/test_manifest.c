#include "temp_folder.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/compose.h"
#include "formats/json/document.h"
#include "formats/shards/manifest.h"
#include "storage/local.h"

#include <inttypes.h>
#include <limits.h>

enum { MOST_SHARDS = 6, MOST_POINTS = 8 };

typedef struct {
    stk_manifest_header header;
    stk_manifest_entry entries[MOST_SHARDS];
    char texts[MOST_SHARDS][2][12];
    int64_t points[MOST_SHARDS][MOST_POINTS];
    int count, visited;
} manifest;

static const char *draw_text(stk_random *random, char text[12])
{
    const int64_t greatest = random_between(random, 0, 1) ? 127 : 255;

    for (int64_t i = random_between(random, 0, 10); i >= 0; i--)
        text[i] = (char)random_between(random, 1, greatest);
    return text;
}

static void draw_shard(stk_random *random, manifest *m, int i)
{
    const int64_t interval = m->header.seek_interval;
    stk_manifest_entry *entry = &m->entries[i];

    *entry = (stk_manifest_entry){draw_text(random, m->texts[i][0]),
                                  random_between(random, 0, MOST_POINTS * interval),
                                  random_between(random, 0, 1) ? INT64_MAX : -1,
                                  random_between(random, 0, 1), .seek_points = m->points[i]};
    if (entry->count > 0 && random_between(random, 0, 1))
        entry->seek_point_count = (entry->count - 1) / interval;
    for (int64_t k = 0, at = 0; k < entry->seek_point_count; k++)
        m->points[i][k] = at += random_between(random, 1, INT64_C(1) << 55);
    if (random_between(random, 0, 1)) {
        fill_randomly(random, &entry->version, sizeof entry->version);
        fill_randomly(random, &entry->hash, sizeof entry->hash);
        entry->warning = draw_text(random, m->texts[i][1]);
    }
}

static stk_status write_manifest(FILE *out, const void *context)
{
    const manifest *m = context;

    STK_TRY(stk_write_manifest_start(out, &m->header));
    for (int i = 0; i < m->count; i++)
        STK_TRY(stk_write_manifest_entry(out, &m->entries[i], i == 0));
    stk_write_manifest_end(out);
    return STK_OK;
}

static void assert_same_text(const char *a, const char *b)
{
    assert_int_equal(!a, !b);
    if (a && b)
        assert_string_equal(a, b);
}

static stk_status compare(void *context, const stk_manifest_header *header,
                          const stk_manifest_entry *entry)
{
    manifest *m = context;
    const stk_manifest_entry *expected = &m->entries[m->visited++];

    assert_true(header->is_own && header->seek_interval == m->header.seek_interval);
    assert_same_text(header->container, m->header.container);
    assert_same_text(header->extensions, m->header.extensions);
    assert_same_text(entry->name, expected->name);
    assert_same_text(entry->warning, expected->warning);
    assert_true(entry->count == expected->count && entry->size == expected->size);
    assert_true(entry->version == expected->version && entry->hash == expected->hash);
    assert_int_equal(entry->is_compressed, expected->is_compressed);
    assert_int_equal(entry->seek_point_count, expected->seek_point_count);
    for (int64_t i = 0; i < entry->seek_point_count; i++)
        assert_int_equal(entry->seek_points[i], expected->seek_points[i]);
    return STK_OK;
}

static stk_status write_sorted(FILE *out, const void *text)
{
    json_t *json = json_loads(text, 0, NULL);

    assert_non_null(json);
    return stk_write_json(out, json, JSON_SORT_KEYS | JSON_INDENT(2) | JSON_ENSURE_ASCII);
}

TEST(what_is_written_is_read_also_after_a_pretty_printer)
{
    for (uint64_t trial = 0; trial < 300; trial++) {
        stk_random random = test_random(trial);
        manifest m = {.header = {true, trial % 2 ? "tar" : "tfrecord",
                                 random_between(&random, 0, 99), trial % 3 ? "jpg/cls" : NULL},
                      .count = (int)random_between(&random, 0, MOST_SHARDS)};
        char *texts[2] = {0};

        for (int i = 0; i < m.count; i++)
            draw_shard(&random, &m, i);
        assert_ok(stk_compose(write_manifest, &m, &texts[0]));
        assert_ok(stk_compose(write_sorted, texts[0], &texts[1]));
        for (int i = 0; i < 2; i++) {
            m.visited = 0;
            assert_ok(stk_parse_manifest(texts[i], compare, &m));
            assert_int_equal(m.visited, m.count);
            stk_free(texts[i]);
        }
    }
}

static char listed[512];

static stk_status list_shard(void *context, const stk_manifest_header *header,
                             const stk_manifest_entry *entry)
{
    const size_t length = strlen(listed);

    (void)context, (void)header;
    snprintf(listed + length, sizeof listed - length, "%s %" PRId64 " %" PRId64 ";", entry->name,
             entry->count, entry->size);
    return STK_OK;
}

/* Saves a text in which ` stands for ", and gives its path. */
static const char *save(const char *text)
{
    static char path[PATH_MAX];
    char *copy = stk_strdup(text);

    for (char *at = copy; (at = strchr(at, '`'));)
        *at = '"';
    write_temp_file("m.json", copy);
    stk_free(copy);
    snprintf(path, sizeof path, "%s/m.json", temp_folder);
    return path;
}

static stk_status read_saved(const char *text)
{
    listed[0] = '\0';
    return stk_read_manifest(&stk_local_storage, save(text), list_shard, NULL);
}

TEST(other_tools_files_are_read)
{
    assert_ok(read_saved("{`b.tar`: 7, `version`: `3`, `c.tar`: 0.0}"));
    assert_string_equal(listed, "b.tar 7 -1;version 3 -1;c.tar 0 -1;");
    assert_ok(read_saved("{`wids_version`: 1, `version`: `x`, `shardlist`: ["
                         "{`url`: `a.tar`, `md5sum`: `0f`, `nsamples`: 2, `filesize`: 10240},"
                         "{`nsamples`: 3, `more`: {`url`: [1]}, `url`: `/b.tar`},"
                         "{`url`: `s3://b/c.tgz`, `nsamples`: 90, `filesize`: 100}],"
                         "`other`: [{`url`: `d.tar`}], `base`: `http://host/x`}"));
    assert_string_equal(listed, "http://host/x/a.tar 2 10240;/b.tar 3 -1;s3://b/c.tgz 90 100;");
    assert_ok(read_saved("{`base`: `x/`, `shardlist`: [{`url`: `a`, `nsamples`: 2}]}"));
    assert_string_equal(listed, "x/a 2 -1;");
}

#define OWN(shard)                                                                                 \
    "{`format`: `stoker-manifest`, `version`: 1, `container`: `tar`, `seek_interval`: 2, "         \
    "`extensions`: null, `shards`: [" shard "]}"

TEST(a_refusal_names_the_file_and_the_cause)
{
    static const char *const cases[][2] = {
        {"[1, 2]", "no manifest"},
        {"{}", "no manifest"},
        {"{`a`: 1, `b`: {}}", "no manifest"},
        {"<html>", "not JSON"},
        {"{`format`: `stoker-loader`, `version`: 1}", "not 'stoker-manifest'"},
        {"{`format`: `stoker-manifest`, `shards`: 5, `container`: [], `version`: 2}", "newer"},
        {"{`format`: `stoker-manifest`, `version`: 1, `shards`: []}", "lacks a 'container'"},
        {"{`a.tar`: -1}", "a shard's count must be"},
        {"{`a.tar`: 1.5}", "a shard's count must be"},
        {"{`a.tar`: 1e12}", "a shard's count must be"},
        {"{`shardlist`: {}}", "must be a list"},
        {"{`shardlist`: [[`a.tar`, 3]]}", "must be an object"},
        {"{`shardlist`: [{`url`: `a.tar`}]}", "lacks 'nsamples'"},
        {"{`shardlist`: [{`url`: `a.tar`, `nsamples`: 3, `filesize`: 1024}]}", "cannot hold 3"},
        {OWN("{`count`: 3}"), "has no name"},
        {OWN("{`name`: `a\\u0000`, `count`: 3}"), "without zeros"},
        {OWN("{`name`: {`hex`: `616`}, `count`: 3}"), "pairs of hexadecimal"},
        {OWN("{`name`: `a`, `count`: 3, `size`: 1024}"), "cannot hold 3"},
        {OWN("{`name`: `a`, `count`: 5, `seek`: [512, 0]}"), "a positive number"},
        {OWN("{`name`: `a`, `count`: 5, `seek`: [9223372036854775807, 1]}"), "a positive number"},
        {OWN("{`name`: `a`, `count`: 4, `seek`: [512, 512]}"), "calls for 1"},
        {OWN("{`name`: `a`, `count`: 3, `size`: 2048, `seek`: [2048]}"), "past its end"},
        {OWN("{`name`: `a`, `count`: 3, `hash`: 12}"), "hexadecimal"},
        {OWN("{`name`: `a`, `count`: 3},"), "not JSON"},
    };

    for (size_t i = 0; i < STK_COUNT(cases); i++) {
        assert_fails(read_saved(cases[i][0]), STK_ERROR_DATA, cases[i][1]);
        assert_non_null(strstr(stk_last_error(), "m.json"));
        assert_false(stk_last_error_info()->flags & STK_NOT_FOUND);
    }
    assert_fails(stk_read_manifest(&stk_local_storage, "/no/m.json", list_shard, NULL),
                 STK_ERROR_IO, "m.json");
    assert_true(stk_last_error_info()->flags & STK_NOT_FOUND);
}

TEST(stats_count_only_the_downloads_that_succeeded)
{
    const stk_storage *local = &stk_local_storage;
    int64_t count = 0;

    assert_ok(stk_read_shard_stats(
        local, save("{`count`: 9, `successes`: 7, `status_dict`: {`successes`: 1}}"), &count));
    assert_int_equal(count, 7);
    assert_fails(stk_read_shard_stats(local, save("{`count`: 9}"), &count), STK_ERROR_DATA,
                 "m.json\" lacks");
    assert_fails(stk_read_shard_stats(local, save("{`successes`: -7}"), &count), STK_ERROR_DATA,
                 "m.json\", line 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read_also_after_a_pretty_printer),
        WITH_TEMP_FOLDER(other_tools_files_are_read),
        WITH_TEMP_FOLDER(a_refusal_names_the_file_and_the_cause),
        WITH_TEMP_FOLDER(stats_count_only_the_downloads_that_succeeded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
