cmake_minimum_required(VERSION 3.22)
project(stoker VERSION 0.1.0 LANGUAGES C)

option(STOKER_PYTHON "Build the Python extension" OFF)
option(STOKER_TESTS "Build the C tests, examples and kernel benchmarks" OFF)
option(STOKER_PTX_TOOL "Build the simulator's PTX interpreter, if there is an nvcc" ON)
option(STOKER_MEDIA "Build the module for video, if FFmpeg's libraries are there" ON)
option(STOKER_WERROR "Treat warnings as errors" OFF)
set(STOKER_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Without contraction, a kernel gives the same bits whichever instructions it is compiled for.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math
  -fno-semantic-interposition -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes
  -Wmissing-prototypes -Wvla -Wno-overlength-strings $<$<BOOL:${STOKER_WERROR}>:-Werror>)
if(STOKER_SANITIZE)
  add_compile_options(-fsanitize=${STOKER_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${STOKER_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.11)
pkg_check_modules(xxhash REQUIRED libxxhash>=0.8) # only its header

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE operator_sources CONFIGURE_DEPENDS src/ops/*.c)
file(GLOB x86_sources CONFIGURE_DEPENDS src/kernels/*/*_avx2.c)
file(GLOB arm_sources CONFIGURE_DEPENDS src/kernels/*/*_neon.c)
list(REMOVE_ITEM sources ${x86_sources} ${arm_sources})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND sources ${x86_sources})
  set_source_files_properties(${x86_sources} PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma;-mf16c;-mbmi;-mbmi2;-mmovbe")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND sources ${arm_sources})
  set_source_files_properties(src/kernels/checksum/crc32c_neon.c PROPERTIES COMPILE_OPTIONS -march=armv8-a+crc)
endif()

# The files are named in the command, so that it runs again when one is removed.
set(operator_list ${PROJECT_BINARY_DIR}/generated/operators.inc)
add_custom_command(OUTPUT ${operator_list}
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${operator_sources}" -DOUTPUT=${operator_list}
    -P ${PROJECT_SOURCE_DIR}/cmake/list_operators.cmake
  DEPENDS ${operator_sources} cmake/list_operators.cmake
  COMMENT "Listing the operators" VERBATIM)

# The tests link these objects directly, to reach what the shared library hides.
add_library(stoker_objects OBJECT ${sources} ${operator_list})
target_include_directories(stoker_objects PUBLIC include src ${PROJECT_BINARY_DIR}/generated)
target_include_directories(stoker_objects SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_compile_definitions(stoker_objects PUBLIC _GNU_SOURCE STK_VERSION="${PROJECT_VERSION}")
target_compile_definitions(stoker_objects PRIVATE STK_NO_PLUGIN_MANIFEST)
target_link_libraries(stoker_objects
  PUBLIC Threads::Threads JPEG::JPEG PNG::PNG ZLIB::ZLIB PkgConfig::jansson m ${CMAKE_DL_LIBS})

include(cmake/optional_codecs.cmake)
include(cmake/StokerKernels.cmake)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/*.cu)
stoker_add_kernels(stoker_objects ${kernel_sources})
set_property(SOURCE src/device/card.c src/api/system.c PROPERTY COMPILE_DEFINITIONS
  STK_NVCC_VERSION="${STOKER_NVCC_VERSION}" STK_OLDEST_ARCHITECTURE=${STOKER_OLDEST_ARCHITECTURE})

add_library(stoker SHARED)
target_link_libraries(stoker PRIVATE stoker_objects)
target_include_directories(stoker INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# It is never unloaded, since it may have set a signal handler.
target_link_options(stoker PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

include(cmake/StokerInstall.cmake)
add_subdirectory(cli)
add_subdirectory(modules/media)
add_subdirectory(modules/remote)
if(STOKER_PTX_TOOL AND STOKER_CUDA AND STOKER_NVCC)
  add_subdirectory(tools/ptx)
endif()
if(STOKER_PYTHON)
  add_subdirectory(python)
endif()

if(STOKER_TESTS AND CMAKE_CROSSCOMPILING)
  include(cmake/cross_tests.cmake)
elseif(STOKER_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
  add_subdirectory(tests/fuzz)
  file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
  foreach(source IN LISTS examples)
    get_filename_component(name ${source} NAME_WE)
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE stoker)
  endforeach()
  # The tests build these against the installed package. Here they get our warnings and linting.
  add_library(example_plugins MODULE examples/plugins/solarize/solarize.c
    examples/plugins/pyramid/pyramid.c examples/plugins/records/records.c)
  target_link_libraries(example_plugins PRIVATE stoker)
  stoker_add_kernels(example_plugins examples/plugins/pyramid/shrink.cu)
  file(GLOB benchmarks CONFIGURE_DEPENDS bench/kernels/*.c)
  foreach(source IN LISTS benchmarks)
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_link_libraries(bench_${name} PRIVATE stoker_objects)
  endforeach()
endif()
