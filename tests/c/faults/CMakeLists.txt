file(GLOB helpers CONFIGURE_DEPENDS *.c)
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
list(REMOVE_ITEM helpers ${tests})
add_library(fault_support STATIC ${helpers})
target_link_libraries(fault_support PUBLIC test_support)
target_compile_definitions(fault_support PRIVATE SEEDS="${PROJECT_SOURCE_DIR}/tests/fuzz/cases")

# Its malloc() is called before the sanitizers are ready, and its atomics would hide races from TSan.
# LeakSanitizer passes over the memory of ld.so only if that malloc() ends in a tail call.
set_source_files_properties(inject.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inject.c)
file(STRINGS inject.c wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^WRAP\\(([A-Za-z_]+),.*" "LINKER:--wrap=\\1")
target_link_options(fault_support INTERFACE ${wrapped})

foreach(source IN LISTS tests)
  add_c_test(${source} fault_support)
endforeach()
