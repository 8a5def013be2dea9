function(secmpi_example_test name ranks)
  add_test(NAME example_${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" "${MPIEXEC_EXECUTABLE}" -n ${ranks} ${ARGN})
  set_tests_properties(example_${name} PROPERTIES TIMEOUT 120 LABELS examples
    ENVIRONMENT "${SECMPI_TEST_ENVIRONMENT}")
endfunction()

set(names secret stencil conjugate_gradient nbody)
set(rank_counts 2 4 3 3)
foreach(name ranks IN ZIP_LISTS names rank_counts)
  if(TARGET example_${name})
    secmpi_example_test(${name} ${ranks} "${PROJECT_BINARY_DIR}/examples/${name}")
  endif()
endforeach()

# Debian's mpi4py belongs to Debian's interpreter, and is built for Open MPI.
if(MPI_C_LIBRARIES MATCHES "openmpi")
  secmpi_example_test(sample_sort 3 $<TARGET_FILE:secmpi_command> run /usr/bin/python3
    "${PROJECT_SOURCE_DIR}/examples/sample_sort.py")
  set_tests_properties(example_sample_sort PROPERTIES SKIP_REGULAR_EXPRESSION "No module named")
endif()

add_test(NAME aes_study COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/aes_study.py")
set(environment ${SECMPI_TEST_ENVIRONMENT} "TEST_AES_STUDY=$<TARGET_FILE:aes-study>"
  "TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}" "TEST_WITH_PLUGIN=$<BOOL:${SECMPI_BUILD_PLUGIN}>")
set_tests_properties(aes_study PROPERTIES TIMEOUT 300 LABELS examples ENVIRONMENT "${environment}")
