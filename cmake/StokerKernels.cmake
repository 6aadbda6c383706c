# stoker_add_kernels(TARGET file.cu...) compiles GPU kernels as C, for the simulated driver. Where
# there is an nvcc it compiles them for the device too, and embeds the result.
option(STOKER_CUDA "Compile the GPU kernels with nvcc, if there is one" ON)
if(STOKER_CUDA)
  find_program(STOKER_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
set(STOKER_NVCC_VERSION none)
if(STOKER_CUDA AND STOKER_NVCC)
  execute_process(COMMAND ${STOKER_NVCC} --version OUTPUT_VARIABLE banner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" STOKER_NVCC_VERSION "${banner}")
endif()

# Without fused multiply-adds, the device rounds as the simulator does.
set(STOKER_NVCC_FLAGS -fatbin -O3 --fmad=false -Xptxas -warn-spills
  -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
  -gencode arch=compute_80,code=compute_80)
if(STOKER_WERROR) # Another nvcc may spill a register, which should not stop a user's build.
  list(APPEND STOKER_NVCC_FLAGS --Werror all-warnings)
endif()

function(stoker_add_kernels target)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  foreach(source IN LISTS ARGN)
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES LANGUAGE C COMPILE_OPTIONS -xc)
    if(NOT STOKER_CUDA OR NOT STOKER_NVCC)
      continue()
    endif()
    get_filename_component(path ${source} ABSOLUTE)
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${path})
    string(MAKE_C_IDENTIFIER ${name} stem) # Files in different folders may have one name.
    set(image ${CMAKE_CURRENT_BINARY_DIR}/${stem}.fatbin)
    add_custom_command(OUTPUT ${image}
      COMMAND ${STOKER_NVCC} ${STOKER_NVCC_FLAGS} "-I$<JOIN:${includes},;-I>"
        -MD -MF ${image}.d -o ${image} ${path}
      DEPENDS ${path} DEPFILE ${image}.d COMMAND_EXPAND_LISTS VERBATIM
      COMMENT "Compiling ${name} for the GPU")
    set_source_files_properties(${source} PROPERTIES
      COMPILE_DEFINITIONS STK_IMAGE_FILE="${image}" OBJECT_DEPENDS ${image})
  endforeach()
endfunction()
