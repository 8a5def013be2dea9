# The command, the checker and the installation, tested as a user meets them.
function(secmpi_tool_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "CONFIGURATIONS")
  add_test(NAME tools_${name} CONFIGURATIONS ${arg_CONFIGURATIONS}
    COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
  set(environment ${SECMPI_TEST_ENVIRONMENT} "PYTHONPATH=${SECMPI_TESTBED_DIR}"
    "TEST_SECMPI=$<TARGET_FILE:secmpi_command>" "TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}"
    "TEST_MPICC=${MPI_C_COMPILER}" "TEST_CMAKE=${CMAKE_COMMAND}" "TEST_CLANG=${clang}"
    "TEST_MPI_LIBRARY=${SECMPI_MPI_CORE_LIBRARY}" "TEST_MPIS=${other_mpis}")
  set_tests_properties(tools_${name} PROPERTIES TIMEOUT 900 LABELS tools SKIP_RETURN_CODE 77
    ENVIRONMENT "${environment}")
endfunction()

if(SECMPI_BUILD_PLUGIN)
  list(GET SECMPI_CLANGS 0 clang)
endif()
list(JOIN SECMPI_OTHER_MPIS "|" other_mpis)
foreach(name command binaries reports bench results info choice)
  secmpi_tool_test(${name})
endforeach()
if(other_mpis) # ./dev matrix together
  secmpi_tool_test(mpis)
endif()
if(SECMPI_BUILD_PLUGIN)
  foreach(name sources databases accepting verdicts install builds modules packages)
    secmpi_tool_test(${name})
  endforeach()
  set_tests_properties(tools_modules PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
  # This builds secmpi once more: ./dev test -C slow -R tools_fetch
  secmpi_tool_test(fetch CONFIGURATIONS slow)
endif()
