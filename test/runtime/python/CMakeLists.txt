# Debian's mpi4py is built for Debian's Python and Debian's MPI.
find_program(SECMPI_MPI4PY_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
execute_process(COMMAND "${SECMPI_MPI4PY_PYTHON}" -c "import mpi4py, numpy" RESULT_VARIABLE missing
  ERROR_QUIET)
if(missing OR NOT MPIEXEC_EXECUTABLE MATCHES "^(/usr)?/bin/")
  message(STATUS "No mpi4py and NumPy for this MPI: leaving out the Python test")
  return()
endif()

add_library(python_marker MODULE "${SECMPI_WIRE_DIR}/marker.c")
target_include_directories(python_marker PRIVATE "${PROJECT_SOURCE_DIR}/test/runtime")
target_include_directories(python_marker SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
secmpi_capture_test(wire_python
  COMMAND "${SECMPI_MPI4PY_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/traffic.py" $<TARGET_FILE:python_marker>)
