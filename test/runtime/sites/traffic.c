// Usage: traffic markers | traffic 2000
// Sends markers through each specialised entry, or one message for a relay to change.
#include "support/test.h"
#include "wire/marker.h"

#define WORLD MPI_COMM_WORLD

static char out[256 << 10], in[sizeof out];

#define POINT_TO_POINT(bytes)                                                                      \
  do {                                                                                             \
    MPI_Request requests[2];                                                                       \
    marker_fill(out, bytes, "Send,Recv specialised " #bytes);                                      \
    if (test_rank == 0)                                                                            \
      MPI_Send(out, bytes, MPI_BYTE, 1, 0, WORLD);                                                 \
    else                                                                                           \
      MPI_Recv(out, bytes, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);                              \
    marker_check(out, bytes, "Send,Recv specialised " #bytes);                                     \
    marker_fill(out, bytes, "Isend,Irecv specialised " #bytes);                                    \
    MPI_Irecv(in, bytes, MPI_BYTE, 1 - test_rank, 0, WORLD, &requests[0]);                         \
    MPI_Isend(out, bytes, MPI_BYTE, 1 - test_rank, 0, WORLD, &requests[1]);                        \
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);                                                 \
    marker_check(in, bytes, "Isend,Irecv specialised " #bytes);                                    \
  } while (0)

#define COLLECTIVES(bytes)                                                                         \
  do {                                                                                             \
    marker_fill(out, bytes, "Bcast specialised " #bytes);                                          \
    MPI_Bcast(out, bytes, MPI_BYTE, 0, WORLD);                                                     \
    marker_fill(out, bytes, "Reduce specialised " #bytes);                                         \
    MPI_Reduce(out, in, bytes, MPI_BYTE, MPI_BOR, 0, WORLD);                                       \
    marker_fill(out, bytes, "Allreduce specialised " #bytes);                                      \
    MPI_Allreduce(out, in, bytes, MPI_BYTE, MPI_BOR, WORLD);                                       \
    marker_check(in, bytes, "Allreduce specialised " #bytes);                                      \
  } while (0)

static void markers(void) {
  POINT_TO_POINT(8);
  POINT_TO_POINT(64);
  POINT_TO_POINT(4000);
  POINT_TO_POINT(262144);
  COLLECTIVES(8);
  COLLECTIVES(4000);
}

static void one_message(void) {
  enum { BYTES = 2000 };
  test_fill(out, BYTES, 1);
  if (test_rank == 0) {
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(out, BYTES, MPI_BYTE, 1, 0, WORLD);
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    return;
  }
  MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
  MPI_Recv(in, BYTES, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
  printf("delivered %s\n", memcmp(out, in, BYTES) == 0 ? "intact" : "changed");
  fflush(stdout);
  MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
}

static const struct test_case cases[] = {TEST_CASE(markers), {"2000", one_message, 2}};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
