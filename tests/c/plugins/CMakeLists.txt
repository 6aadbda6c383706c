add_library(blank_backend MODULE blank_backend.c)
target_link_libraries(blank_backend PRIVATE stoker)

# It links the shared library, beside which the module on FFmpeg lies.
add_c_test(test_media_plugin.c stoker)
target_sources(test_media_plugin PRIVATE ../support/pipelines.c ../support/toy_video.c)
target_include_directories(test_media_plugin PRIVATE ../support)
target_link_libraries(test_media_plugin PRIVATE PkgConfig::cmocka ${CMAKE_DL_LIBS})
target_compile_definitions(test_media_plugin PRIVATE PLUGIN="$<TARGET_FILE:blank_backend>"
  HAS_FFMPEG=$<TARGET_EXISTS:stoker_media_objects>)
add_dependencies(test_media_plugin blank_backend stoker_media)
