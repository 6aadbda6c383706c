# The tests that a cross build runs. The target kernel_tests builds them and only what they need.
enable_testing()
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

set(lower_sources ${sources})
list(FILTER lower_sources INCLUDE REGEX "/src/(base/|tensor/|kernels/(arm/|x86/)?)[^/]+$")
add_library(lower_layers STATIC ${lower_sources} tests/c/support/testing.c
  src/codecs/jpeg/painter.c src/codecs/codec.c src/codecs/jpeg/frame.c)
target_include_directories(lower_layers PUBLIC include src tests/c/support)
target_compile_definitions(lower_layers PUBLIC $<TARGET_PROPERTY:stoker_objects,COMPILE_DEFINITIONS>)
target_link_libraries(lower_layers PUBLIC Threads::Threads JPEG::JPEG PkgConfig::cmocka m)

add_custom_target(kernel_tests)
foreach(subject IN ITEMS copy jpeg_kernels resample normalize pillow_resize warp color lookup crc32c
    simd anchors convolve elementwise enhance groups noise warp_pillow)
  add_executable(test_${subject} tests/c/test_${subject}.c)
  target_link_libraries(test_${subject} PRIVATE lower_layers)
  add_dependencies(kernel_tests test_${subject})
  add_test(NAME test_${subject} COMMAND test_${subject})
  set_tests_properties(test_${subject} PROPERTIES TIMEOUT 600)
endforeach()

# It skips itself if no vector kernels were chosen, and then the others have compared nothing.
set_tests_properties(test_simd PROPERTIES FAIL_REGULAR_EXPRESSION SKIPPED)
