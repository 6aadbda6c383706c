# The library opens this plug-in by name, from its own folder: here, and once installed.
if(STOKER_MEDIA)
  pkg_check_modules(media IMPORTED_TARGET
    libavformat>=59.27 libavcodec>=59.37 libavutil>=57.28 libswresample>=4.7)
endif()
if(NOT STOKER_MEDIA OR NOT media_FOUND)
  message(NOTICE "This build will not read video: it needs the libraries of FFmpeg 5.1 or later")
  add_custom_target(stoker_media)
  return()
endif()

# The fuzz target links these objects directly.
file(GLOB media_sources CONFIGURE_DEPENDS *.c)
add_library(stoker_media_objects OBJECT ${media_sources})
target_include_directories(stoker_media_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(stoker_media_objects PRIVATE _GNU_SOURCE)
target_link_libraries(stoker_media_objects PUBLIC PkgConfig::media m)

add_library(stoker_media MODULE)
target_link_libraries(stoker_media PRIVATE stoker_media_objects stoker)
# It is never unloaded, since FFmpeg keeps its log callback.
target_link_options(stoker_media PRIVATE LINKER:-z,nodelete)
set_target_properties(stoker_media PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS stoker_media LIBRARY DESTINATION ${library_folder} COMPONENT ${component})
