include(Testing)
include(Capture)

add_subdirectory(runtime)
add_subdirectory(tools)
if(SECMPI_BUILD_PLUGIN)
  add_subdirectory(lit)
endif()
secmpi_capture_coverage_test()
