# The tests that a cross build runs. The target kernel_tests builds them and only what they need.
enable_testing()
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

set(lower_sources ${sources})
list(FILTER lower_sources INCLUDE REGEX "/src/(base|os|tensor|kernels)/")
list(FILTER lower_sources EXCLUDE REGEX "_cuda\\.c$")
add_library(lower_layers STATIC ${lower_sources} tests/c/support/testing.c
  src/codecs/jpeg/pixel_writer.c src/codecs/codec.c src/codecs/jpeg/frame.c)
target_include_directories(lower_layers PUBLIC include src tests/c/support)
target_compile_definitions(lower_layers PUBLIC $<TARGET_PROPERTY:stoker_objects,COMPILE_DEFINITIONS>)
target_link_libraries(lower_layers PUBLIC Threads::Threads JPEG::JPEG PkgConfig::cmocka m)

add_custom_target(kernel_tests)
file(GLOB tests CONFIGURE_DEPENDS tests/c/kernels/test_*.c)
foreach(source IN LISTS tests ITEMS tests/c/tensor/test_copy.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE lower_layers)
  add_dependencies(kernel_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()

# It skips itself if no vector kernels were chosen, and then the others have compared nothing.
set_tests_properties(test_simd PROPERTIES FAIL_REGULAR_EXPRESSION SKIPPED)
