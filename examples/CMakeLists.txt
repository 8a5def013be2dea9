# The examples are built as a user would build them: with the wrappers.
function(secmpi_example source wrapper)
  cmake_path(GET source STEM name)
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set(wrapper "${PROJECT_BINARY_DIR}/bin/${wrapper}")
  set(flags -O2 -Wall)
  if(SECMPI_WERROR)
    list(APPEND flags -Werror)
  endif()
  add_custom_command(OUTPUT "${program}"
    COMMAND "${wrapper}" ${flags} "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${program}" ${ARGN}
    DEPENDS ${source} "${wrapper}" secmpi_runtime $<TARGET_NAME_IF_EXISTS:secmpi_plugin> VERBATIM)
  add_custom_target(example_${name} ALL DEPENDS "${program}")
endfunction()

if(SECMPI_BUILD_PLUGIN)
  secmpi_example(secret.c secmpicc)
  secmpi_example(stencil.c secmpicc -lm)
  secmpi_example(conjugate_gradient.cpp secmpicxx -DOMPI_SKIP_MPICXX)
endif()

execute_process(COMMAND "${PROJECT_BINARY_DIR}/bin/secmpifort" --version
  RESULT_VARIABLE no_fortran OUTPUT_QUIET ERROR_QUIET)
if(NOT no_fortran)
  secmpi_example(nbody.f90 secmpifort)
endif()

add_subdirectory(aes-study)
