/* The unpacker, on what gzip, zstd and Python's zlib write. */
#include "temp_folder.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "storage/local.h"
#include "storage/unpacker.h"

#include <stdio.h>
#include <stdlib.h>

enum { PLAIN_BYTES = 900000 };

#define HEAD "head -c 333333 plain | "
#define TAIL "tail -c +333334 plain | "
#define ZLIB(arguments)                                                                            \
    "python3 -c 'import sys, zlib; z = zlib.compressobj(" arguments "); "                          \
    "sys.stdout.buffer.write(z.compress(open(\"plain\", \"rb\").read()) + z.flush())'"

static uint8_t plain[PLAIN_BYTES], unpacked[2 * PLAIN_BYTES];
static char packed_path[100];

static int run_shell(const char *command)
{
    char line[500];

    snprintf(line, sizeof line, "cd %s && (%s) > packed", temp_folder, command);
    return system(line); /* NOLINT(cert-env33-c) */
}

/* Half of it is noise, so that the packed file takes several reads. */
static int write_plain(void **state)
{
    stk_random random = test_random(0);
    const int failed = make_temp_folder(state);

    fill_randomly(&random, plain, PLAIN_BYTES);
    for (size_t i = 0; i < PLAIN_BYTES; i++)
        plain[i] = i / 5000 % 2 ? plain[i] : (uint8_t)(i % 7);
    snprintf(packed_path, sizeof packed_path, "%s/plain", temp_folder);
    FILE *file = fopen(packed_path, "wb");
    assert_int_equal(fwrite(plain, 1, PLAIN_BYTES, file), PLAIN_BYTES);
    snprintf(packed_path, sizeof packed_path, "%s/packed", temp_folder);
    return fclose(file) || failed;
}

/* Unpacks what the command writes, in pieces of random sizes. */
static stk_status unpack(const char *command, int64_t *total)
{
    stk_random random = test_random(strlen(command));
    stk_unpacker *unpacker;
    int64_t wanted = 0, got = 0;

    assert_int_equal(run_shell(command), 0);
    stk_status status = stk_unpacker_open(&stk_local_storage, packed_path, &unpacker);
    for (*total = 0; status == STK_OK && got == wanted; *total += got) {
        wanted = random_between(&random, 0, 1 << random_between(&random, 0, 19));
        status = stk_unpacker_read(unpacker, unpacked + *total, wanted, &got);
    }
    if (status == STK_OK) {
        assert_ok(stk_unpacker_read(unpacker, unpacked + *total, 1, &got));
        assert_int_equal(got, 0);
    }
    stk_unpacker_close(unpacker);
    return status;
}

static void expect_plain(const char *command)
{
    int64_t total;

    if (unpack(command, &total) != STK_OK)
        fail_msg("%s: %s", command, stk_last_error());
    assert_int_equal(total, PLAIN_BYTES);
    assert_memory_equal(unpacked, plain, PLAIN_BYTES);
}

static void expect_failure(const char *command, const char *words, int64_t least_bytes)
{
    int64_t total;

    assert_fails(unpack(command, &total), STK_ERROR_DATA, words);
    assert_non_null(strstr(stk_last_error(), packed_path));
    assert_int_equal(stk_last_error_info()->flags, strstr(words, "cut") ? STK_TRUNCATED : 0);
    assert_in_range(total, least_bytes, PLAIN_BYTES);
    assert_memory_equal(unpacked, plain, (size_t)least_bytes);
}

static void need_zstd(void)
{
    int64_t total;

    if (run_shell("command -v zstd pzstd") != 0) {
        print_message("the programs zstd and pzstd are not installed\n");
        skip();
    }
    if (unpack("zstd < /dev/null", &total) == STK_ERROR_ARGUMENT) {
        print_message("%s\n", stk_last_error());
        skip();
    }
}

TEST(unpacks_gzip_and_zlib)
{
    expect_plain("gzip -c plain");
    expect_plain(HEAD "gzip -1; gzip < /dev/null; " TAIL "gzip -9; gzip < /dev/null");
    expect_plain("split -b 65280 --filter=gzip plain");
    expect_plain("gzip < plain; head -c 1 /dev/zero");
    expect_plain("gzip < plain; head -c 600000 /dev/zero");
    expect_plain(ZLIB(""));
    expect_plain(ZLIB("0"));
    expect_plain(ZLIB("9, wbits=9"));
}

TEST(unpacks_zstd)
{
    need_zstd();
    expect_plain("zstd -c plain");
    expect_plain(HEAD "zstd --no-check; zstd < /dev/null; " TAIL "zstd -9");
    expect_plain("pzstd -q -1 -p 2 < plain");
    expect_plain("cat plain | zstd --single-thread --long=28");
    expect_plain("zstd < plain; printf '\\137\\052\\115\\030\\002\\0\\0\\0ab\\0\\0\\0'");
}

TEST(reports_bad_gzip_and_zlib)
{
    expect_failure("gzip < plain | head -c 5", "is cut short", 0);
    expect_failure("gzip < plain | head -c 300000", "is cut short", 550000);
    expect_failure("gzip < plain | head -c -1", "is cut short", PLAIN_BYTES);
    expect_failure(HEAD "gzip; " TAIL "gzip | head -c 1", "is cut short", 333333);
    expect_failure(ZLIB("") " | head -c -2", "is cut short", PLAIN_BYTES);
    expect_failure(ZLIB("") " | head -c -4; echo sum", "incorrect data check", PLAIN_BYTES);
    expect_failure("gzip < plain | head -c -8; echo 1234567", "incorrect data check", PLAIN_BYTES);
    expect_failure("gzip < plain; echo more", "damaged gzip data", PLAIN_BYTES);
    expect_failure(HEAD "gzip; head -c 300000 /dev/zero; " TAIL "gzip", "zeros", 333333);
    expect_failure("cat plain", "is not compressed", 0);
    expect_failure("true", "is not compressed", 0);
}

TEST(reports_bad_zstd)
{
    need_zstd();
    expect_failure("zstd < plain | head -c 300000", "is cut short", 500000);
    expect_failure("zstd < plain | head -c -1", "is cut short", PLAIN_BYTES);
    expect_failure("pzstd -q < plain | head -c 10", "is cut short", 0);
    expect_failure("zstd < plain | head -c -4; echo sum", "checksum", 700000);
    expect_failure("zstd < plain; echo something else", "damaged zstd data", PLAIN_BYTES);
}

TEST(tells_formats_by_their_first_bytes)
{
    assert_true(stk_can_unpack("\x1F\x8B\x08\0\0\0\0\0", STK_MAGIC_BYTES));
    assert_true(stk_can_unpack("\x50\x2A\x4D\x18\4\0\0\0", STK_MAGIC_BYTES));
    assert_false(stk_can_unpack("\x1F\x8B", 2));
    assert_false(stk_can_unpack("800.jpg", STK_MAGIC_BYTES));
    assert_false(stk_can_unpack("BZh91AY&", STK_MAGIC_BYTES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacks_gzip_and_zlib),
        cmocka_unit_test(unpacks_zstd),
        cmocka_unit_test(reports_bad_gzip_and_zlib),
        cmocka_unit_test(reports_bad_zstd),
        cmocka_unit_test(tells_formats_by_their_first_bytes),
    };

    return cmocka_run_group_tests(tests, write_plain, remove_temp_folder);
}
