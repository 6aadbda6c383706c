# The library opens this plug-in by name, from its own folder: here, and once installed.
pkg_check_modules(remote IMPORTED_TARGET libcurl>=7.68 expat libsodium)
if(NOT remote_FOUND)
  message(NOTICE "This build will not read http://, https:// or s3://: it needs libcurl, Expat and libsodium")
  add_custom_target(stoker_remote)
  return()
endif()

# The tests link these objects directly.
file(GLOB remote_sources CONFIGURE_DEPENDS *.c)
list(FILTER remote_sources EXCLUDE REGEX "/plugin\\.c$")
add_library(stoker_remote_objects OBJECT ${remote_sources})
target_include_directories(stoker_remote_objects PUBLIC ${PROJECT_SOURCE_DIR}/include INTERFACE ..)
target_include_directories(stoker_remote_objects SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_compile_definitions(stoker_remote_objects
  PRIVATE _GNU_SOURCE STK_NO_PLUGIN_MANIFEST STK_VERSION="${PROJECT_VERSION}")
target_link_libraries(stoker_remote_objects PUBLIC PkgConfig::remote Threads::Threads)

add_library(stoker_remote MODULE plugin.c)
target_link_libraries(stoker_remote PRIVATE stoker_remote_objects stoker)
set_target_properties(stoker_remote PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH "$ORIGIN")
install(TARGETS stoker_remote LIBRARY DESTINATION ${library_folder} COMPONENT ${component})
