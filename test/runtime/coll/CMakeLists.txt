secmpi_mpi_program(coll_differential differential.c trial_call.c trial_define.c trial_draw.c)
secmpi_mpi_program(coll_behaviour behaviour.c trial_call.c trial_draw.c)

# The reference is Open MPI's basic component: the tuned one fails where the ranks' types differ.
# So does MPICH's Allgatherv when it cuts blocks into segments, and some of its reductions overrun
# their own buffers if a type's lower bound is not 0.
set(reference "OMPI_MCA_coll=^tuned" MPIR_CVAR_ALLGATHERV_PIPELINE_MSG_SIZE=0
  MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_REDUCE_SCATTER_INTRA_ALGORITHM=recursive_doubling
  MPIR_CVAR_REDUCE_SCATTER_BLOCK_INTRA_ALGORITHM=recursive_doubling)
foreach(ranks 1 2 3 4 5 8)
  secmpi_mpi_test(coll_differential_${ranks} RANKS ${ranks} COMMAND coll_differential
    ENV ${reference})
endforeach()
secmpi_mpi_test(coll_64_ranks RANKS 64 COMMAND coll_differential many_ranks ENV ${reference}
  TIMEOUT 400)
set_property(TEST coll_64_ranks APPEND PROPERTY LABELS slow)

# secmpi takes these ranks to be on the hosts that TEST_PLACE names.
set(placed env LD_PRELOAD=$<TARGET_FILE:tcp_apart>)
secmpi_mpi_test(coll_differential_placed RANKS 10 COMMAND ${placed} $<TARGET_FILE:coll_differential>
  world long_reductions random_placements intercommunicators many_outstanding started_in_any_order
  ENV ${reference} TEST_PLACE=abacbadbac)
secmpi_mpi_test(coll_differential_by_slot RANKS 6 COMMAND ${placed} $<TARGET_FILE:coll_differential>
  world long_reductions reordered ENV ${reference} TEST_PLACE=aaabbb SECMPI_SCOPE=internode)
secmpi_mpi_test(coll_differential_no_board RANKS 5 COMMAND ${placed} $<TARGET_FILE:coll_differential>
  world relayed ENV ${reference} TEST_PLACE=abbab SECMPI_TRANSPORT=mpi)
secmpi_mpi_test(coll_differential_apart RANKS 4 COMMAND ${placed} $<TARGET_FILE:coll_differential>
  long_reductions relayed ENV ${reference})
secmpi_mpi_program(coll_placed_bits placed_bits.c trial_call.c trial_draw.c)
secmpi_mpi_test(coll_placed_bits RANKS 11 COMMAND ${placed} $<TARGET_FILE:coll_placed_bits>
  ENV TEST_PLACE=aaaaabbcdbc)

add_executable(coll_board board.c)
secmpi_embed_runtime(coll_board WRAP secmpi_aead_seal_ahead secmpi_aead_open_ahead)
secmpi_mpi_test(coll_board RANKS 4 COMMAND coll_board a_broadcast_is_sealed_once
  each_block_of_an_allgather_is a_full_board_holds_nothing_up sizes_may_differ_within_one_way)
# No key stops the child in this scope.
secmpi_mpi_test(coll_board_fork RANKS 3 COMMAND coll_board a_forked_child_leaves_the_board_alone
  ENV SECMPI_SCOPE=internode)
# The limit leaves room for the MPI library's own files, and not for the segment. Open MPI 5's
# are too large by default.
secmpi_mpi_test(coll_board_missing RANKS 4 COMMAND prlimit --fsize=8388608 $<TARGET_FILE:coll_board>
  without_a_board_no_rank_seals_for_all ENV OMPI_MCA_btl_sm_segment_size=4194304)
foreach(attack flip stale)
  secmpi_mpi_test(coll_board_${attack} RANKS 3 COMMAND coll_board ${attack}
    ENV OMPI_MCA_odls_base_sigkill_timeout=0)
  set_tests_properties(coll_board_${attack} PROPERTIES FAIL_REGULAR_EXPRESSION "delivered"
    PASS_REGULAR_EXPRESSION "secmpi: authentication failed: a chunk from rank 0")
endforeach()

secmpi_mpi_test(coll_behaviour RANKS 5 COMMAND coll_behaviour)

foreach(part shapes scale)
  secmpi_unit_test(coll_${part} SOURCES ${part}.c
    LAYERS base crypto model workers wire job datatype transport engine p2p coll)
endforeach()

secmpi_mpi_program(coll_relay relay.c)
target_link_libraries(coll_relay PRIVATE ${CMAKE_DL_LIBS})
# These watch and spoil what is handed to the MPI library.
secmpi_mpi_test(coll_relay RANKS 3 COMMAND coll_relay ENV SECMPI_TRANSPORT=mpi SECMPI_THREADS=2)
foreach(attack flip swap replay)
  secmpi_mpi_test(coll_relay_${attack} RANKS 3 COMMAND coll_relay ${attack}
    ENV SECMPI_TRANSPORT=mpi OMPI_MCA_odls_base_sigkill_timeout=0)
  set_tests_properties(coll_relay_${attack} PROPERTIES FAIL_REGULAR_EXPRESSION "delivered"
    PASS_REGULAR_EXPRESSION "secmpi: authentication failed: a block that rank 0 sealed")
endforeach()
secmpi_mpi_test(coll_relay_mismatch RANKS 3 COMMAND coll_relay mismatch
  ENV SECMPI_TRANSPORT=mpi OMPI_MCA_odls_base_sigkill_timeout=0)
set_tests_properties(coll_relay_mismatch PROPERTIES FAIL_REGULAR_EXPRESSION "delivered"
  PASS_REGULAR_EXPRESSION "secmpi: the collective calls of ranks 0 and 1 differ")
secmpi_mpi_test(coll_relay_short RANKS 3 COMMAND coll_relay short
  ENV SECMPI_TRANSPORT=mpi OMPI_MCA_odls_base_sigkill_timeout=0)
set_tests_properties(coll_relay_short PROPERTIES FAIL_REGULAR_EXPRESSION "delivered"
  PASS_REGULAR_EXPRESSION "secmpi: ranks 0 and 1 give one collective call different amounts")
