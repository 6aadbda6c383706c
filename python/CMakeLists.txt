find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
  OUTPUT_VARIABLE python_headers COMMAND_ERROR_IS_FATAL ANY)

file(GLOB binding_sources CONFIGURE_DEPENDS binding/*.c)
add_library(stoker_python MODULE ${binding_sources})
target_include_directories(stoker_python SYSTEM PRIVATE ${python_headers})
target_compile_definitions(stoker_python PRIVATE Py_LIMITED_API=0x030B0000 STK_NO_PLUGIN_MANIFEST)
# Python's type slots hold functions as void pointers, which ISO C does not allow.
target_compile_options(stoker_python PRIVATE -Wno-pedantic)
target_link_libraries(stoker_python PRIVATE stoker)
set_target_properties(stoker_python PROPERTIES
  OUTPUT_NAME _core PREFIX "" SUFFIX ".abi3.so" INSTALL_RPATH "$ORIGIN")

install(TARGETS stoker_python LIBRARY DESTINATION stoker COMPONENT python)

# A wheel has stubs for `fn` and `ops`. They come from the library itself, so it has to run here.
if(SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  set(stubs ${CMAKE_CURRENT_BINARY_DIR}/stubs)
  set(stub_writer ${PROJECT_SOURCE_DIR}/scripts/stubs.py)
  file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS stoker/*.py)
  add_custom_command(OUTPUT ${stubs}/fn/__init__.pyi
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${stubs}
    COMMAND ${CMAKE_COMMAND} -E env --unset=STOKER_PLUGIN_PATH
      ${Python_EXECUTABLE} -B ${stub_writer} $<TARGET_FILE:stoker_python> ${stubs}
    DEPENDS stoker stoker_python ${stub_writer} ${python_sources}
    COMMENT "Writing the type stubs" VERBATIM)
  add_custom_target(stoker_stubs ALL DEPENDS ${stubs}/fn/__init__.pyi)
  install(DIRECTORY ${stubs}/ DESTINATION stoker COMPONENT python)
endif()
