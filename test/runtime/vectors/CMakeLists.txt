add_executable(vectors vectors.c)
target_link_libraries(vectors PRIVATE secmpi_base secmpi_crypto secmpi_wire)
add_dependencies(secmpi_unit_tests vectors)
foreach(cipher auto openssl)
  add_test(NAME vectors_${cipher}
    COMMAND sh -c [["$@" | diff "$0" -]] "${CMAKE_CURRENT_SOURCE_DIR}/vectors.txt"
      ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:vectors>)
  set_tests_properties(vectors_${cipher} PROPERTIES LABELS "runtime;unit" TIMEOUT 60
    ENVIRONMENT SECMPI_CIPHER=${cipher})
endforeach()

# Debian's cryptography module is installed for Debian's Python.
find_program(SECMPI_CRYPTOGRAPHY_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
execute_process(COMMAND "${SECMPI_CRYPTOGRAPHY_PYTHON}" -c "import cryptography"
  RESULT_VARIABLE missing ERROR_QUIET)
if(missing)
  message(STATUS "No Python cryptography module: leaving out the reference for the wire format")
  return()
endif()
add_test(NAME vectors_reference COMMAND "${SECMPI_CRYPTOGRAPHY_PYTHON}" -B
  "${CMAKE_CURRENT_SOURCE_DIR}/reference.py" "${CMAKE_CURRENT_SOURCE_DIR}/vectors.txt")
set_tests_properties(vectors_reference PROPERTIES LABELS "runtime;unit" TIMEOUT 60)
