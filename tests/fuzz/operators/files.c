#include "files.h"

#include "../../c/support/toy_video.h"
#include "../fuzz.h"
#include "base/arith.h"

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static char folder[PATH_MAX / 2];

/* Other targets' seeds, and where they go. */
static const char *const borrowed[][2] = {
    {"jpeg/420.jpg", "a/"},
    {"jpeg/422_restarts.jpg", "a/"},
    {"jpeg/440_restarts.jpg", "a/"},
    {"jpeg/444.jpg", "a/"},
    {"jpeg/grey_noise.jpg", "a/"},
    {"exif/turned.jpg", "b/"},
    {"codecs/palette.png", "b/"},
    {"codecs/lossy.webp", "b/"},
    {"codecs/deep_planar_tiles.tif", "b/"},
    {"codecs/runs.bmp", "b/"},
    {"codecs/interlaced.gif", "b/"},
    {"codecs/text.pgm", "b/"},
    {"npy/fortran_big_endian.npy", ""},
    {"npy/bool.npy", ""},
    {"npy/empty.npy", ""},
    {"npy/scalar.npy", ""},
    {"tar/gnu", ""},
    {"tar/pax", ""},
    {"tfrecord/records", ""},
    {"audio/pcm.wav", ""},
    {"audio/adpcm.wav", ""},
    {"audio/rf64.wav", ""},
    {"audio/stereo.flac", ""},
    {"audio/piped.flac", ""},
    {"audio/opus.ogg", ""},
};

static const char list[] = "a/444.jpg 1\nb/text.pgm 0\n";
static const char cube[] = "\x93NUMPY\x01\x00\x46\x00"
                           "{'descr': '<i2', 'fortran_order': False, 'shape': (3, 4, 2), }       \n"
                           "twenty-four numbers, each of which has two bytes";
static const char coco[] =
    "{\"images\": [{\"id\": 1, \"file_name\": \"444.jpg\", \"width\": 4, \"height\": 3},"
    " {\"id\": 2, \"file_name\": \"420.jpg\", \"width\": 5, \"height\": 2}],"
    " \"categories\": [{\"id\": 7}], \"annotations\": ["
    "{\"image_id\": 1, \"category_id\": 7, \"bbox\": [0, 0.5, 2, 2],"
    " \"segmentation\": [[0, 0, 3.5, 1, 2, 3]]},"
    "{\"image_id\": 1, \"category_id\": 7, \"bbox\": [1, 1, 2, 1], \"iscrowd\": 1,"
    " \"segmentation\": {\"size\": [3, 4], \"counts\": [4, 2, 6]}}]}";

static void write_file(const char *inner_folder, const char *name, const void *bytes, size_t size)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, inner_folder);
    mkdir(path, 0700);
    snprintf(path, sizeof path, "%s/%s%s", folder, inner_folder, name);
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void borrow(const char *seed, const char *inner_folder)
{
    char path[PATH_MAX], bytes[4096];

    snprintf(path, sizeof path, "%s/%s", FUZZ_CASES, seed);
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    REQUIRE(size < sizeof bytes && fclose(file) == 0);
    write_file(inner_folder, strchr(seed, '/') + 1, bytes, size);
}

/* One stream, for readers.sequence. */
static void write_frames(void)
{
    static const char frame[] = "P6 2 2 255\nfour pixels.";

    write_file("frames/", "notes.txt", "", 0);
    for (char name[] = "0.ppm"; name[0] < '4'; name[0]++)
        write_file("frames/s/", name, frame, sizeof frame - 1);
}

static void write_speech(void)
{
    static const char wav[] = "RIFF\x44\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0"
                              "\x40\x1F\0\0\x80\x3E\0\0\2\0\x10\0"
                              "data\x20\0\0\0sixteen samples of two bytes ...";
    static const char manifest[] =
        "{\"audio_filepath\": \"a.wav\", \"duration\": 0.002, \"text\": \"all of it\"}\n"
        "{\"audio_filepath\": \"a.wav\", \"offset\": 0.001}\n";

    write_file("speech/", "a.wav", wav, sizeof wav - 1);
    write_file("speech/", "train.json", manifest, sizeof manifest - 1);
}

static void write_videos(void)
{
    static const toy_video videos[] = {
        {9, 6, 37, .shift = 1, .has_sound = true},
        {8, 5, 9, .shift = 1, .is_deep = true, .is_turned = true, .has_sound = true},
        {7, 9, 14, .shift = 2, .is_turned = true},
        {1, 6, 5, .is_grey = true, .has_sound = true},
    };
    static const char ranges[] = "s/0.mp4 0 0.25 -0.25\ns/1.mp4 1 1 7\ns/2.mp4 2\n";
    char name[] = "0.mp4";

    write_file("videos/", "list.txt", ranges, sizeof ranges - 1);
    for (size_t i = 0; i < STK_COUNT(videos); i++, name[0]++) {
        const toy_file file = make_toy_file(videos[i]);
        write_file("videos/s/", name, file.bytes, file.size);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_folder(void)
{
    if (*folder)
        return folder;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/stoker-fuzz-XXXXXX", parent && *parent ? parent : "/tmp");
    REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    for (size_t i = 0; i < STK_COUNT(borrowed); i++)
        borrow(borrowed[i][0], borrowed[i][1]);
    write_frames();
    write_speech();
    write_videos();
    write_file("", "list.txt", list, sizeof list - 1);
    write_file("", "number.cls", "1\n", 2);
    write_file("", "coco.json", coco, sizeof coco - 1);
    write_file("n/", "list.txt", "cube.npy\n", 9);
    write_file("n/", "cube.npy", cube, sizeof cube - 1);
    return folder;
}
