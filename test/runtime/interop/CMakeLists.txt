# Debian's cryptography module is installed for Debian's Python.
find_program(SECMPI_CRYPTOGRAPHY_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
execute_process(COMMAND "${SECMPI_CRYPTOGRAPHY_PYTHON}" -c "import cryptography"
  RESULT_VARIABLE missing ERROR_QUIET)
if(missing OR CMAKE_CROSSCOMPILING)
  message(STATUS "No Python cryptography module for the target: leaving out the rank in Python")
  return()
endif()

# Python loads it, and has no sanitizer's runtime.
add_library(interop_native MODULE native.c)
target_link_libraries(interop_native PRIVATE MPI::MPI_C)
target_compile_options(interop_native PRIVATE -fvisibility=default -fno-sanitize=all)
target_link_options(interop_native PRIVATE -fno-sanitize=all)

secmpi_mpi_program(interop_echo echo.c)

add_test(NAME interop
  COMMAND "${SECMPI_CRYPTOGRAPHY_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_interop.py")
set(environment ${SECMPI_TEST_ENVIRONMENT}
  "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/runtime/vectors:${SECMPI_TESTBED_DIR}"
  "TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}" "TEST_NATIVE=$<TARGET_FILE:interop_native>"
  "TEST_ECHO=$<TARGET_FILE:interop_echo>" "TEST_APART=$<TARGET_FILE:tcp_apart>")
set_tests_properties(interop PROPERTIES TIMEOUT 400 LABELS "runtime;mpi"
  ENVIRONMENT "${environment}")
