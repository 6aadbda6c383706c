#include "files.h"

#include "base/arith.h"
#include "codecs/jpeg/encoder.h"
#include "media/backend.h"
#include "testing.h"
#include "toy_video.h"

#include <dlfcn.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/stoker-faults-XXXXXX";

static const char annotations[] =
    "{\"images\": [{\"id\": 1, \"file_name\": \"a/0.jpg\", \"width\": 4, \"height\": 3},"
    "              {\"id\": \"2\", \"file_name\": \"b\\/1.jpg\", \"width\": 4, \"height\": 3}],"
    " \"categories\": [{\"id\": 7}, {\"id\": 9}],"
    " \"annotations\": ["
    "  {\"image_id\": 1, \"category_id\": 7, \"bbox\": [0, 5e-1, 2, 2],"
    "   \"segmentation\": [[0, 0, 3, 1, 2, 3]]},"
    "  {\"image_id\": 1, \"category_id\": 9, \"bbox\": [1, 1, 2, 2], \"iscrowd\": 1,"
    "   \"segmentation\": {\"size\": [3, 4], \"counts\": [1, 4, 7]}},"
    "  {\"image_id\": 2, \"category_id\": 9, \"bbox\": [1, 1, 2, 2],"
    "   \"segmentation\": {\"size\": [3, 4], \"counts\": \"147\"}}]}";

static void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *out = fopen(path, "wb");

    assert_non_null(out);
    assert_int_equal(fwrite(bytes, 1, size, out), size);
    assert_int_equal(fclose(out), 0);
}

#define write_literal(path, text) write_file(path, text, sizeof(text) - 1)

/* Noise, so that it is large enough for the index. */
static void write_jpeg(const char *path, int number)
{
    enum { HEIGHT = 32, WIDTH = 64 };
    uint8_t pixels[HEIGHT * WIDTH * 3];
    stk_random random = test_random((uint64_t)number);
    stk_jpeg_encoding encoding = {
        pixels, HEIGHT, WIDTH - number, 100, malloc(stk_jpeg_room(HEIGHT, WIDTH)), 0};

    fill_randomly(&random, pixels, sizeof pixels);
    assert_ok(stk_encode_jpeg(&encoding));
    write_file(path, encoding.file, encoding.size);
    free(encoding.file);
}

static void write_video(const char *path, toy_video video)
{
    const toy_file file = make_toy_file(video);

    write_file(path, file.bytes, file.size);
}

/* FFmpeg's calls are not ours to fail, so these are for the toy backend. */
static void write_videos(void)
{
    stk_set_media_backend(&toy_backend);
    write_video("videos/a/0.mp4",
                (toy_video){3, 5, 7, .shift = 1, .has_sound = true, .is_costly = true});
    write_video("videos/a/1.mp4",
                (toy_video){5, 4, 6, .is_deep = true, .is_turned = true, .is_costly = true});
    write_literal("videos/list.txt", "a/0.mp4 3\na/1.mp4 4 0.25 1\n");
}

/* Its sizes are those of a file from a pipe, so it may be made longer. */
static void write_sounds(void)
{
    write_literal("sounds/short.wav", "RIFF\xFF\xFF\xFF\xFFWAVE"
                                      "fmt \x10\0\0\0\1\0\2\0\x40\x1F\0\0\0\x7D\0\0\4\0\x10\0"
                                      "data\xFF\xFF\xFF\xFF"
                                      "eight samples, in two channels. ");
    write_literal("sounds/train.json",
                  "{\"audio_filepath\": \"short.wav\", \"duration\": 0.001, \"text\": \"all\"}\n"
                  "{\"audio_filepath\": \"short.wav\", \"offset\": 0.0005}\n");
    /* The decoder would load it under faults, and it tries only once. */
    assert_non_null(dlopen("libsndfile.so.1", RTLD_NOW));
}

int make_files(void **state)
{
    static const char *const folders[] = {"photos",   "photos/a", "photos/b", "photos/b/deep",
                                          "arrays",   "shards",   "packed",   "frames",
                                          "frames/a", "videos",   "videos/a", "sounds"};
    static const char *const jpegs[] = {"photos/a/0.jpg", "photos/b/1.jpg", "photos/b/deep/2.jpg"};
    static const char *const links[][2] = {
        {"seeds", SEEDS},
        {"photos/a/3.jpg", "../b/1.jpg"},
        {"frames/a/0.jpg", "../../photos/a/0.jpg"},
        {"frames/a/1.jpg", "0.jpg"},
        {"photos.zip", SEEDS "/zip/classes"},
        {"arrays/0.npy", SEEDS "/npy/fortran_big_endian.npy"},
        {"arrays/1.npy", SEEDS "/npy/fortran_big_endian.npy"},
        {"shards/0.tar", SEEDS "/tar/gnu"},
        {"shards/1.tar", SEEDS "/tar/pax"},
        {"shards/2.tar", SEEDS "/tar/ustar"},
        {"shards/0.tfrecord", SEEDS "/tfrecord/records"},
        {"shards/1.tfrecord", SEEDS "/tfrecord/records"},
    };

    (void)state;
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    for (size_t i = 0; i < STK_COUNT(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    for (size_t i = 0; i < STK_COUNT(jpegs); i++)
        write_jpeg(jpegs[i], (int)i);
    for (size_t i = 0; i < STK_COUNT(links); i++)
        assert_int_equal(symlink(links[i][1], links[i][0]), 0);
    write_videos();
    write_sounds();
    write_literal("photos/list.txt", "a/0.jpg 3\nb/1.jpg 4\nb/deep/2.jpg 5\n");
    write_literal("photos/utf16.csv", "\xFF\xFE"
                                      "a\0/\0\x30\0.\0j\0p\0g\0,\0\x37\0\n\0");
    write_literal("shards/0.idx", "0 70\n70 70\n");
    write_literal("coco.json", annotations);
    write_literal("number.cls", "1.5e3\r\n");
    write_literal("bad.jpg", "<html>");
    return 0;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int remove_files(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
