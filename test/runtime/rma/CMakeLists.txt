# Without a native one-sided component, any call that reached one would fail.
set(no_native OMPI_MCA_osc=^sm,rdma,pt2pt,ucx,monitoring)

foreach(program data epochs objects memory ending)
  secmpi_mpi_program(rma_${program} ${program}.c)
endforeach()

secmpi_mpi_test(rma_data_1 RANKS 1 COMMAND rma_data ENV ${no_native})
secmpi_mpi_test(rma_data_2 RANKS 2 COMMAND rma_data ENV ${no_native})
secmpi_mpi_test(rma_epochs_1 RANKS 1 COMMAND rma_epochs ENV ${no_native})
secmpi_mpi_test(rma_epochs_4 RANKS 4 COMMAND rma_epochs ENV ${no_native})
secmpi_mpi_test(rma_epochs_internode RANKS 2 COMMAND rma_epochs
  ENV ${no_native} SECMPI_SCOPE=internode)
secmpi_mpi_test(rma_objects RANKS 2 COMMAND rma_objects ENV ${no_native})
secmpi_mpi_test(rma_memory RANKS 2 COMMAND rma_memory ENV ${no_native})
secmpi_mpi_test(rma_unfreed RANKS 2 COMMAND rma_ending unfreed)
secmpi_mpi_test(rma_fatal RANKS 2 COMMAND rma_ending fatal)
set_tests_properties(rma_fatal PROPERTIES
  PASS_REGULAR_EXPRESSION "secmpi: MPI_Fetch_and_op failed on rank 1"
  FAIL_REGULAR_EXPRESSION "FAILED")

secmpi_plain_program(wire_one_sided traffic.c)
secmpi_capture_test(wire_rma COMMAND wire_one_sided)
secmpi_capture_test(wire_rma_internode COMMAND wire_one_sided ENV SECMPI_SCOPE=internode)
if(MPI_C_VERSION VERSION_GREATER_EQUAL 4)
  secmpi_large_program(wire_one_sided_large traffic.c)
  secmpi_capture_test(wire_rma_large LARGE_FORMS COMMAND wire_one_sided_large)
endif()
secmpi_wire_test(wire_rma_objects "${SECMPI_TESTBED_DIR}/testbed.py" --slots 2 --
  $<TARGET_FILE:rma_objects> shared_memory_needs_one_host bounds)
