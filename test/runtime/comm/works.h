// Shows that a communicator reaches the ranks that its native groups name.
#ifndef SECMPI_TEST_COMM_WORKS_H
#define SECMPI_TEST_COMM_WORKS_H

#include "support/test.h"

static inline int world_rank_of(MPI_Group group, int rank) {
  MPI_Group world;
  int translated;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_translate_ranks(group, 1, &rank, world, &translated);
  MPI_Group_free(&world);
  return translated;
}

static inline void check_works(MPI_Comm comm) {
  int inter, size;
  MPI_Group peers;
  MPI_Comm_test_inter(comm, &inter);
  CHECK_MPI(inter ? MPI_Comm_remote_group(comm, &peers) : MPI_Comm_group(comm, &peers));
  CHECK_MPI(inter ? MPI_Comm_remote_size(comm, &size) : MPI_Comm_size(comm, &size));
  MPI_Request *sends = test_alloc((size_t)size * sizeof *sends);
  for (int peer = 0; peer < size; peer++)
    CHECK_MPI(MPI_Isend(&test_rank, 1, MPI_INT, peer, 5, comm, &sends[peer]));
  for (int peer = 0; peer < size; peer++) {
    int sender;
    MPI_Status status;
    CHECK_MPI(MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status));
    CHECK_EQ(sender, world_rank_of(peers, status.MPI_SOURCE));
    CHECK_EQ(status.MPI_TAG, 5);
  }
  CHECK_MPI(MPI_Waitall(size, sends, MPI_STATUSES_IGNORE));
  CHECK_MPI(MPI_Barrier(comm));
  MPI_Group_free(&peers);
  free(sends);
}

static inline void check_works_and_free(MPI_Comm comm) {
  check_works(comm);
  CHECK_MPI(MPI_Comm_free(&comm));
  CHECK(comm == MPI_COMM_NULL);
}

// Between the even and the odd ranks.
static inline MPI_Comm make_intercomm(void) {
  MPI_Comm half, inter;
  CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, test_rank % 2, 0, &half));
  CHECK_MPI(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !(test_rank % 2), 9, &inter));
  CHECK_MPI(MPI_Comm_free(&half));
  return inter;
}

#endif
