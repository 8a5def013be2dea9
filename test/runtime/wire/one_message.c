// Usage: one_message BYTES
// Says what became of one message. Like many programs, it ignores errors.
#include "support/test.h"

int main(int argc, char **argv) {
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  CHECK_EQ(argc, 2);
  int bytes = (int)strtol(argv[1], NULL, 10);
  char *sent = test_alloc(bytes), *received = test_alloc(bytes);
  test_fill(sent, bytes, 1);
  // The exchanges on either side give the message packets of its own.
  if (test_rank == 0) {
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(sent, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 0, received, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    printf("delivered %s\n", memcmp(sent, received, bytes) == 0 ? "intact" : "changed");
    fflush(stdout);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  }
  free(sent);
  free(received);
  CHECK_MPI(MPI_Finalize());
  return 0;
}
