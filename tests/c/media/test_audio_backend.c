#include "media/audio.h"
#include "media/backend.h"
#include "testing.h"
#include "toy_video.h"

#include <stoker/stoker.h>

TEST(a_backend_for_video_alone_says_so)
{
    static const uint8_t mp3[64] = {0xFF, 0xFB, 0x90};
    static stk_media_backend video_only;
    const stk_file file = stk_file_in_memory(mp3, sizeof mp3);
    stk_audio audio;

    video_only = toy_backend;
    video_only.open_audio = NULL;
    stk_set_media_backend(&video_only);
    assert_fails(stk_open_audio(&audio, &file, &(stk_options){0}), STK_ERROR_STATE,
                 "the media backend that is loaded decodes no audio");
    stk_close_audio(&audio);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_backend_for_video_alone_says_so)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
