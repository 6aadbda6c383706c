# Installs all that a program or a plug-in is built against: in the usual folders, or inside the
# Python package. Either can be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(STOKER_PYTHON)
  set(component python)
  set(library_folder stoker)
  set(header_folder stoker/include)
else()
  set(component Unspecified)
  set(library_folder ${CMAKE_INSTALL_LIBDIR})
  set(header_folder ${CMAKE_INSTALL_INCLUDEDIR})
endif()
set(cmake_folder ${library_folder}/cmake/Stoker)

cmake_path(ABSOLUTE_PATH library_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
cmake_path(ABSOLUTE_PATH header_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE to)
file(RELATIVE_PATH library_to_headers ${from} ${to})
configure_file(cmake/stoker.pc.in stoker.pc @ONLY)
write_basic_package_version_file(StokerConfigVersion.cmake COMPATIBILITY SameMajorVersion)

# Both kinds have the same soname, so a plug-in that was built against one loads into the other.
set_target_properties(stoker PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
if(STOKER_PYTHON)
  # A wheel holds no symbolic links, so -lstoker finds a linker script instead.
  set(namelink NAMELINK_SKIP)
  file(GENERATE OUTPUT linker_script CONTENT "INPUT($<TARGET_SONAME_FILE_NAME:stoker>)\n")
  install(FILES ${PROJECT_BINARY_DIR}/linker_script RENAME libstoker.so
    DESTINATION ${library_folder} COMPONENT ${component})
else()
  set_target_properties(stoker PROPERTIES VERSION ${PROJECT_VERSION})
endif()

install(TARGETS stoker EXPORT StokerTargets
  LIBRARY DESTINATION ${library_folder} COMPONENT ${component} ${namelink}
  INCLUDES DESTINATION ${header_folder})
install(DIRECTORY include/stoker DESTINATION ${header_folder} COMPONENT ${component})
install(EXPORT StokerTargets NAMESPACE Stoker:: DESTINATION ${cmake_folder} COMPONENT ${component})
install(FILES cmake/StokerConfig.cmake cmake/StokerKernels.cmake
  ${PROJECT_BINARY_DIR}/StokerConfigVersion.cmake
  DESTINATION ${cmake_folder} COMPONENT ${component})
install(FILES ${PROJECT_BINARY_DIR}/stoker.pc
  DESTINATION ${library_folder}/pkgconfig COMPONENT ${component})
