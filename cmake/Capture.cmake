# Tests that run across the two-host testbed. docs/testing.md says how to write one.
set(SECMPI_WIRE_DIR "${PROJECT_SOURCE_DIR}/test/runtime/wire")
set(SECMPI_TESTBED_DIR "${PROJECT_SOURCE_DIR}/tools/testbed")
set(SECMPI_CAPTURED_DIR "${PROJECT_BINARY_DIR}/test/captured")
list(JOIN SECMPI_MPI_LIBRARIES ":" SECMPI_MPI_LIBRARY_PATHS)

# secmpi_plain_program(NAME file...): an MPI program that knows nothing of secmpi, with the markers
# of wire/marker.h at hand.
function(secmpi_plain_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE secmpi_marker MPI::MPI_C Threads::Threads m)
endfunction()

# secmpi_large_program(NAME file...): the same, calling MPI_Send_c in place of MPI_Send, and so on.
# Only a library of MPI 4 has those.
function(secmpi_large_program name)
  set(header "${CMAKE_CURRENT_BINARY_DIR}/${name}.h")
  file(GLOB table "${PROJECT_SOURCE_DIR}/tools/calls/table/*.calls")
  add_custom_command(OUTPUT "${header}"
    COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_SOURCE_DIR}/tools/calls"
      "${Python3_EXECUTABLE}" -B "${SECMPI_WIRE_DIR}/large_forms.py" "${header}"
    DEPENDS "${SECMPI_WIRE_DIR}/large_forms.py" ${table} VERBATIM)
  secmpi_plain_program(${name} "${header}" ${ARGN})
  target_compile_options(${name} PRIVATE -include "${header}")
endfunction()

# secmpi_wire_test(NAME script args... [ENV name=value...]): a script built on tools/testbed/testbed.py,
# skipped where the testbed cannot be made.
function(secmpi_wire_test name script)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "ENV")
  add_test(NAME ${name} COMMAND "${Python3_EXECUTABLE}" -B "${script}" ${arg_UNPARSED_ARGUMENTS})
  set(environment ${SECMPI_TEST_ENVIRONMENT} "PYTHONPATH=${SECMPI_TESTBED_DIR}:${PROJECT_SOURCE_DIR}/tools/calls"
    "TEST_SECMPI=$<TARGET_FILE:secmpi_command>" "TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}" ${arg_ENV})
  set_tests_properties(${name} PROPERTIES TIMEOUT 400 LABELS "runtime;wire" SKIP_RETURN_CODE 77
    ENVIRONMENT "${environment}")
endfunction()

# secmpi_capture_test(NAME COMMAND program args...
#                     [SEALED_COMMAND program args...]  instead of `secmpi run COMMAND`
#                     [SLOTS ranks-per-host] [MPIRUN_ARGS word...] [ENV name=value...]
#                     [LARGE_FORMS]                     COMMAND is a secmpi_large_program
#                     [EXPECT_LEAK])                    the markers must show under secmpi too
# Passes when both jobs succeed, the capture of COMMAND holds every marker that the program placed,
# and the capture of the sealed job holds no piece of any.
function(secmpi_capture_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXPECT_LEAK;LARGE_FORMS" "SLOTS"
    "COMMAND;SEALED_COMMAND;MPIRUN_ARGS;ENV")
  set(options "--record=${SECMPI_CAPTURED_DIR}/${name}")
  foreach(part COMMAND SEALED_COMMAND MPIRUN_ARGS SLOTS)
    string(TOLOWER ${part} option)
    set(first TRUE)
    foreach(word IN LISTS arg_${part})
      if(first AND TARGET "${word}")
        set(word "$<TARGET_FILE:${word}>")
      endif()
      set(first FALSE)
      list(APPEND options "--${option}=${word}")
    endforeach()
  endforeach()
  foreach(flag EXPECT_LEAK LARGE_FORMS)
    if(arg_${flag})
      string(TOLOWER --${flag} option)
      list(APPEND options ${option})
    endif()
  endforeach()
  secmpi_wire_test(${name} "${SECMPI_WIRE_DIR}/capture.py" ${options} ENV ${arg_ENV})
  set_tests_properties(${name} PROPERTIES FIXTURES_SETUP captures)
  set_property(GLOBAL APPEND PROPERTY SECMPI_CAPTURE_RECORDS "${SECMPI_CAPTURED_DIR}/${name}")
endfunction()

# Call once every capture test has been declared.
function(secmpi_capture_coverage_test)
  get_property(records GLOBAL PROPERTY SECMPI_CAPTURE_RECORDS)
  secmpi_wire_test(wire_coverage "${SECMPI_WIRE_DIR}/coverage.py" "${SECMPI_MPI_LIBRARY_PATHS}"
    ${records})
  set_tests_properties(wire_coverage PROPERTIES FIXTURES_REQUIRED captures)
endfunction()
