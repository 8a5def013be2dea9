// Usage: fatal [abort]
// Under a handler that ends the job, a failed call is named and the next statement never runs.
#include "support/test.h"

int main(int argc, char **argv) {
  CHECK_MPI(MPI_Init(&argc, &argv));
#ifdef MPI_ERRORS_ABORT
  if (argc > 1)
    CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT));
#endif
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  if (test_rank == 1) {
    MPI_Send(NULL, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
    FAIL("the program ran on");
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
