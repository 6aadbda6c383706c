#include "data/media.h"

#include "data/files.h"

#include <stdio.h>
#include <string.h>

const cli_media_info cli_media_infos[] = {
    [CLI_IMAGES] = {"images", "an image", "jpg;jpeg;png;webp;tif;tiff;gif;bmp;pnm;ppm;pgm;pbm",
                    "'train' or 'val'"},
    [CLI_VIDEOS] = {"videos", "a video", "mp4;m4v;mov;3gp;mkv;webm;avi;ts;mts;m2ts;flv;ivf",
                    "the recipe 'video'"},
    [CLI_AUDIO] = {"audio", "a recording", "wav;flac;ogg;oga;opus;mp3;m4a;aac;aif;aiff;sph",
                   "the recipe 'speech'"},
};

int cli_make_patterns(const char *parts, cli_patterns *patterns)
{
    int count = 0;

    for (; *parts && count < CLI_MOST_EXTENSIONS; count++) {
        const int length = (int)strcspn(parts, ";");
        snprintf(patterns->texts[count], sizeof *patterns->texts, "*.%.*s", length, parts);
        patterns->at[count] = patterns->texts[count];
        parts += length + (parts[length] == ';');
    }
    return count;
}

cli_media cli_media_by_name(const char *name)
{
    cli_patterns patterns;

    for (cli_media media = 0; media < CLI_MEDIA_COUNT; media++)
        for (int i = cli_make_patterns(cli_media_infos[media].parts, &patterns); i-- > 0;)
            if (cli_is_named(name, patterns.at[i]))
                return media;
    return CLI_NO_MEDIA;
}
