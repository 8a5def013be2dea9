add_library(secmpi_marker STATIC marker.c)
target_include_directories(secmpi_marker PUBLIC "${PROJECT_SOURCE_DIR}/test/runtime")
target_include_directories(secmpi_marker SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})

secmpi_plain_program(wire_traffic traffic.c traffic_p2p.c traffic_coll.c)
secmpi_capture_test(wire_p2p SLOTS 2 COMMAND wire_traffic p2p world)
secmpi_capture_test(wire_coll SLOTS 2 COMMAND wire_traffic coll world)
secmpi_capture_test(wire_internode SLOTS 2 ENV SECMPI_SCOPE=internode
  COMMAND wire_traffic p2p world p2p reordered p2p split coll reordered coll split)
if(MPI_C_VERSION VERSION_GREATER_EQUAL 4)
  secmpi_large_program(wire_traffic_large traffic.c traffic_p2p.c traffic_coll.c)
  secmpi_capture_test(wire_large SLOTS 2 LARGE_FORMS COMMAND wire_traffic_large p2p world coll world)
endif()

secmpi_plain_program(wire_bypass bypass.c)
secmpi_capture_test(wire_sees_a_leak COMMAND wire_bypass EXPECT_LEAK)

secmpi_plain_program(wire_one_message one_message.c)
secmpi_plain_program(wire_one_put one_put.c)
secmpi_wire_test(wire_tamper "${CMAKE_CURRENT_SOURCE_DIR}/tamper.py"
  $<TARGET_FILE:wire_one_message> $<TARGET_FILE:wire_one_put>)
secmpi_wire_test(wire_netpipe "${CMAKE_CURRENT_SOURCE_DIR}/netpipe.py")
secmpi_wire_test(wire_clean_up "${CMAKE_CURRENT_SOURCE_DIR}/test_clean_up.py")
secmpi_wire_test(wire_harness "${CMAKE_CURRENT_SOURCE_DIR}/harness_test.py"
  "${SECMPI_MPI_LIBRARY_PATHS}")

secmpi_plain_program(wire_whereabouts whereabouts.c)
secmpi_wire_test(wire_hosts "${CMAKE_CURRENT_SOURCE_DIR}/hosts.py" $<TARGET_FILE:wire_whereabouts>)

secmpi_plain_program(wire_placement placement.c)
secmpi_wire_test(wire_nets "${CMAKE_CURRENT_SOURCE_DIR}/nets.py" $<TARGET_FILE:wire_placement>)
