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

# The rest of the arguments are its files in src/media.
function(optional_audio_decoder name library formats)
  option(STOKER_${name} "Decode ${formats} audio, if the libraries are found" ON)
  if(STOKER_${name} AND TARGET ${library})
    target_link_libraries(stoker_objects PUBLIC ${library})
    set_property(SOURCE src/media/audio.c APPEND PROPERTY COMPILE_DEFINITIONS STK_HAS_${name})
  else()
    list(TRANSFORM ARGN PREPEND src/media/)
    set_source_files_properties(${ARGN} PROPERTIES HEADER_FILE_ONLY ON)
    message(NOTICE "This build will not decode ${formats} audio")
  endif()
endfunction()

pkg_check_modules(flac IMPORTED_TARGET flac>=1.3)
pkg_check_modules(ogg IMPORTED_TARGET vorbis opus)
pkg_check_modules(sndfile IMPORTED_TARGET sndfile>=1.0.29)
if(sndfile_FOUND) # It is loaded on first use, since its licence keeps it out of the wheel.
  set_property(TARGET PkgConfig::sndfile PROPERTY INTERFACE_LINK_LIBRARIES "")
endif()

optional_audio_decoder(FLAC PkgConfig::flac FLAC libflac.c)
optional_audio_decoder(OGG PkgConfig::ogg "Vorbis or Opus" ogg_audio.c ogg_opus.c ogg_vorbis.c)
optional_audio_decoder(SNDFILE PkgConfig::sndfile WAV libsndfile.c)
