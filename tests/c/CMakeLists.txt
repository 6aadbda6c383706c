pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC stoker_objects PkgConfig::cmocka)

function(add_c_test source support)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${support})
  add_test(NAME ${name} COMMAND ${name})
  # A test has no disk cache unless it asks for one, and then not the developer's.
  set(own ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    ENVIRONMENT "STOKER_JPEG_INDEX_GROUP=${own};STOKER_CACHE=${own}.cache;STOKER_CACHE_BYTES=0")
endfunction()

file(GLOB tests CONFIGURE_DEPENDS */test_*.c)
# These are built in their own ways.
list(FILTER tests EXCLUDE REGEX "/(cuda|faults|plugins|remote)/[^/]+$")
foreach(source IN LISTS tests)
  add_c_test(${source} test_support)
endforeach()
add_subdirectory(faults)
add_subdirectory(plugins)
if(TARGET stoker_remote_objects)
  add_subdirectory(remote)
endif()

if(STOKER_NVCC)
  get_filename_component(cuda_bin ${STOKER_NVCC} REALPATH)
  get_filename_component(cuda_bin ${cuda_bin} DIRECTORY)
  find_path(STOKER_CUDA_HEADERS cuda.h HINTS ${cuda_bin}/../include /usr/local/cuda/include REQUIRED)
  add_executable(test_driver_table cuda/test_driver_table.c)
  target_include_directories(test_driver_table SYSTEM PRIVATE ${STOKER_CUDA_HEADERS})
  target_link_libraries(test_driver_table PRIVATE test_support)
  add_test(NAME test_driver_table COMMAND test_driver_table)
endif()
