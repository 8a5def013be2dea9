add_library(p2p_cases OBJECT
  suite.c modes.c matching.c requests.c datatypes.c errors.c progress.c threads.c)
target_include_directories(p2p_cases PRIVATE "${PROJECT_SOURCE_DIR}/test/runtime")
target_link_libraries(p2p_cases PRIVATE MPI::MPI_C)
secmpi_mpi_program(p2p_suite $<TARGET_OBJECTS:p2p_cases>)
secmpi_plain_program(p2p_plain_suite $<TARGET_OBJECTS:p2p_cases>)

# The control: what the suite expects is what Open MPI does. Two of its faults are avoided: a single
# copy overruns a buffer that is too short, and with threads MPI_Waitall hangs on a failed request.
if(MPI_C_LIBRARIES MATCHES "openmpi")
  secmpi_mpi_test(p2p_plain RANKS 3 COMMAND p2p_plain_suite
    ENV OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
      OMPI_MCA_smsc=^cma,knem,xpmem)
endif()

secmpi_mpi_test(p2p_default RANKS 3 COMMAND p2p_suite)
secmpi_mpi_test(p2p_one_rank RANKS 1 COMMAND p2p_suite ENV TEST_THREAD_MULTIPLE=1)
secmpi_mpi_test(p2p_thread_multiple RANKS 3 COMMAND p2p_suite
  ENV TEST_THREAD_MULTIPLE=1 SECMPI_THREADS=2 TEST_SEED=2)
secmpi_mpi_test(p2p_workers RANKS 2 COMMAND p2p_suite ENV SECMPI_THREADS=3 TEST_SEED=3)
secmpi_mpi_test(p2p_odd_chunk RANKS 2 COMMAND p2p_suite
  ENV SECMPI_CHUNK=12345 SECMPI_CIPHER=openssl TEST_SEED=4)
secmpi_mpi_test(p2p_largest_chunk RANKS 2 COMMAND p2p_suite ENV SECMPI_CHUNK=4M TEST_SEED=8)
secmpi_mpi_test(p2p_internode RANKS 3 COMMAND p2p_suite ENV SECMPI_SCOPE=internode TEST_SEED=5)

# The MPI transport. Without the kernel's single copy, a long message moves only while its sender is
# inside MPI.
secmpi_mpi_test(p2p_mpi RANKS 3 COMMAND p2p_suite ENV SECMPI_TRANSPORT=mpi TEST_SEED=9)
secmpi_mpi_test(p2p_mpi_threads RANKS 3 COMMAND p2p_suite
  ENV SECMPI_TRANSPORT=mpi TEST_THREAD_MULTIPLE=1 SECMPI_THREADS=2 TEST_SEED=10
  OMPI_MCA_btl_vader_single_copy_mechanism=none)
secmpi_mpi_test(p2p_tcp RANKS 3 COMMAND p2p_suite
  ENV SECMPI_TRANSPORT=mpi OMPI_MCA_btl=self,tcp TEST_SEED=6)
foreach(net ucx ofi)
  secmpi_wire_test(p2p_${net} "${SECMPI_TESTBED_DIR}/testbed.py" --net ${net} --in-turn 3 --
    $<TARGET_FILE:p2p_suite> ENV TEST_SEED=11)
endforeach()
# Ranks 0 and 1 on different hosts, rank 2 beside rank 0: sealed and clear peers in one job.
secmpi_wire_test(p2p_two_hosts "${SECMPI_TESTBED_DIR}/testbed.py" --in-turn 3 --
  $<TARGET_FILE:p2p_suite> ENV SECMPI_SCOPE=internode TEST_SEED=7)

secmpi_mpi_program(p2p_huge huge.c)
secmpi_mpi_test(p2p_huge RANKS 2 COMMAND p2p_huge TIMEOUT 300)

secmpi_mpi_test(p2p_busy_with_short_chunks RANKS 3 COMMAND p2p_suite a_busy_rank_delays_only_itself
  ENV SECMPI_TRANSPORT=mpi SECMPI_CHUNK=4000 SECMPI_THREADS=2)
secmpi_mpi_test(p2p_busy_receivers RANKS 19 COMMAND p2p_suite busy_receivers_leave_room_for_others)

secmpi_mpi_program(p2p_flow flow.c)
set(anywhere short_isends_keep_leaving short_sends_pass_a_pending_one calls_that_succeed_make_progress
  a_flooded_rank_can_send_to_itself many_pending_duplications)
set(crowd producers_share_one_budget idle_ranks_give_credit_back computing_ranks_stall_no_other)
secmpi_mpi_test(p2p_flow RANKS 3 COMMAND p2p_flow ${anywhere} longer_isends_keep_leaving
  a_burst_waits_for_its_receiver a_flood_leaves_room_for_others many_tiny_messages_ahead)
secmpi_mpi_test(p2p_flow_crowd RANKS 12 COMMAND p2p_flow ${crowd})
secmpi_mpi_test(p2p_flow_mpi RANKS 2 COMMAND p2p_flow ${anywhere} longer_isends_keep_leaving
  many_tiny_messages_ahead ENV SECMPI_TRANSPORT=mpi)
secmpi_mpi_test(p2p_flow_mpi_crowd RANKS 14 COMMAND p2p_flow ${crowd}
  ENV SECMPI_TRANSPORT=mpi SECMPI_CHUNK=2M OMPI_MCA_btl=self,tcp)
secmpi_mpi_test(p2p_flow_mpi_incast RANKS 26 COMMAND p2p_flow many_large_senders_stage_little
  ENV SECMPI_TRANSPORT=mpi SECMPI_CHUNK=4M)
foreach(net ucx ofi)
  secmpi_wire_test(p2p_flow_${net} "${SECMPI_TESTBED_DIR}/testbed.py" --net ${net} --
    $<TARGET_FILE:p2p_flow> ${anywhere})
endforeach()
# One round seldom leaves enough records unread to stall libfabric's TCP.
string(REPEAT "many_pending_duplications;" 20 rounds)
secmpi_wire_test(p2p_flow_duplications "${SECMPI_TESTBED_DIR}/testbed.py" --net ofi --
  $<TARGET_FILE:p2p_flow> ${rounds})

secmpi_mpi_program(p2p_teardown teardown.c)
secmpi_mpi_test(p2p_teardown RANKS 4 COMMAND p2p_teardown)

add_executable(p2p_footprint footprint.c)
secmpi_embed_runtime(p2p_footprint WRAP PMPI_Init)
secmpi_mpi_test(p2p_footprint RANKS 16 COMMAND p2p_footprint)

add_executable(p2p_lean lean.c)
secmpi_embed_runtime(p2p_lean WRAP malloc calloc reallocarray aligned_alloc posix_memalign mmap
  pthread_mutex_lock pthread_mutex_trylock pthread_cond_signal clock_gettime nanosleep sched_yield
  getpid secmpi_rest)
secmpi_mpi_test(p2p_lean RANKS 2 COMMAND p2p_lean)
secmpi_mpi_test(p2p_lean_beside_workers RANKS 2 COMMAND p2p_lean ENV SECMPI_THREADS=2)

add_executable(p2p_overlap overlap.c)
secmpi_embed_runtime(p2p_overlap WRAP secmpi_chunk_seal)
secmpi_mpi_test(p2p_overlap RANKS 2 COMMAND p2p_overlap ENV SECMPI_TRANSPORT=mpi SECMPI_THREADS=2)
secmpi_mpi_test(p2p_overlap_control RANKS 2 COMMAND p2p_overlap ENV SECMPI_TRANSPORT=mpi SECMPI_THREADS=1)

secmpi_mpi_program(p2p_fatal fatal.c)
secmpi_mpi_test(p2p_fatal RANKS 2 COMMAND p2p_fatal)
secmpi_mpi_test(p2p_fatal_abort RANKS 2 COMMAND p2p_fatal abort)
set_tests_properties(p2p_fatal p2p_fatal_abort PROPERTIES FAIL_REGULAR_EXPRESSION "FAILED"
  PASS_REGULAR_EXPRESSION "secmpi: MPI_Send failed on rank 1")
# A launcher that is this late may drop the message, so the status tells: 6 is MPI_ERR_RANK, and
# MPI_ERR_IO is 32 in MPICH and 35 in Open MPI.
set(ways late file)
set(statuses 6 "3[25]")
foreach(way status IN ZIP_LISTS ways statuses)
  add_test(NAME p2p_fatal_${way} COMMAND sh -c "\"$@\"; echo status $?" sh
    "${MPIEXEC_EXECUTABLE}" -n 2 $<TARGET_FILE:p2p_fatal> ${way})
  set_tests_properties(p2p_fatal_${way} PROPERTIES TIMEOUT 60 LABELS "runtime;mpi"
    ENVIRONMENT "${SECMPI_TEST_ENVIRONMENT}" PASS_REGULAR_EXPRESSION "status ${status}\n"
    FAIL_REGULAR_EXPRESSION "FAILED")
endforeach()
