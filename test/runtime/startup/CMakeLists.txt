secmpi_plain_program(startup_program program.c)
secmpi_wire_test(startup "${CMAKE_CURRENT_SOURCE_DIR}/test_startup.py"
  ENV TEST_PROGRAM=$<TARGET_FILE:startup_program>)
set_tests_properties(startup PROPERTIES LABELS runtime)
