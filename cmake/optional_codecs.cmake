# Each of these formats is decoded if its library is found, unless -DSTOKER_NAME=OFF.
function(optional_codec name library)
  option(STOKER_${name} "Decode ${name} images, if the library is found" ON)
  if(STOKER_${name} AND TARGET ${library})
    target_link_libraries(stoker_objects PUBLIC ${library})
    set_property(SOURCE src/codecs/image.c APPEND PROPERTY COMPILE_DEFINITIONS STK_HAS_${name})
  else()
    string(TOLOWER ${name} file)
    set_source_files_properties(src/codecs/${file}.c PROPERTIES HEADER_FILE_ONLY ON)
    message(NOTICE "This build will not decode ${name} images")
  endif()
endfunction()

pkg_check_modules(webp IMPORTED_TARGET libwebp>=1.0)
pkg_check_modules(tiff IMPORTED_TARGET libtiff-4>=4.5) # the first with error handlers for each file
find_package(GIF 5.1)

optional_codec(WEBP PkgConfig::webp)
optional_codec(TIFF PkgConfig::tiff)
optional_codec(GIF GIF::GIF)

option(STOKER_ZSTD "Unpack zstd shards, if the library is found" ON)
pkg_check_modules(zstd IMPORTED_TARGET libzstd>=1.4)
if(STOKER_ZSTD AND TARGET PkgConfig::zstd)
  target_link_libraries(stoker_objects PUBLIC PkgConfig::zstd)
  set_property(SOURCE src/storage/unpacker.c APPEND PROPERTY COMPILE_DEFINITIONS STK_HAS_ZSTD)
else()
  message(NOTICE "This build will not unpack zstd shards")
endif()

# Only its header is needed here. The library is loaded on first use.
pkg_check_modules(sndfile sndfile>=1.0.29)
if(sndfile_FOUND)
  target_include_directories(stoker_objects SYSTEM PRIVATE ${sndfile_INCLUDE_DIRS})
  set_property(SOURCE src/media/libsndfile.c APPEND PROPERTY COMPILE_DEFINITIONS STK_HAS_SNDFILE)
else()
  message(NOTICE "This build will not decode WAV, FLAC or Ogg audio: it needs libsndfile's header")
endif()
