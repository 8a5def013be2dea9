secmpi_mpi_program(comm_constructors constructors.c)
secmpi_mpi_test(comm_constructors_1 RANKS 1 COMMAND comm_constructors)
secmpi_mpi_test(comm_constructors_6 RANKS 6 COMMAND comm_constructors)

secmpi_mpi_program(comm_behaviour behaviour.c)
secmpi_mpi_test(comm_behaviour RANKS 3 COMMAND comm_behaviour)

secmpi_mpi_program(comm_memory memory.c)
secmpi_mpi_test(comm_memory RANKS 2 COMMAND comm_memory)

secmpi_mpi_program(comm_mismatch mismatch.c)
set_target_properties(comm_mismatch PROPERTIES ENABLE_EXPORTS ON)
secmpi_mpi_test(comm_mismatch RANKS 2 COMMAND comm_mismatch)
set_tests_properties(comm_mismatch PROPERTIES
  PASS_REGULAR_EXPRESSION "secmpi: MPI_Comm_split gave rank . a communicator whose members are not"
  FAIL_REGULAR_EXPRESSION "returned")

secmpi_wire_test(wire_split_type "${SECMPI_TESTBED_DIR}/testbed.py" --slots 2 --
  $<TARGET_FILE:comm_constructors> split_by_type)
