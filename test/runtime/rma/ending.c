// Usage: ending unfreed|fatal
//   unfreed: a target that has gone on to MPI_Finalize still serves a window that nobody frees.
//   fatal:   under the default handler, an access past the end names its call and ends the job.
#include "windows.h"

#include <unistd.h>

int main(int argc, char **argv) {
  static int counter;
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
  MPI_Win_create(&counter, sizeof counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  if (test_rank == 1) {
    usleep(50000);
    MPI_Aint at = argc > 1 && strcmp(argv[1], "fatal") == 0;
    for (int round = 0; round < 3; round++) {
      int one = 1, old;
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
      MPI_Fetch_and_op(&one, &old, MPI_INT, 0, at, MPI_SUM, win);
      MPI_Win_unlock(0, win);
      CHECK_EQ(old, round);
    }
  }
  MPI_Finalize();
  CHECK_EQ(counter, test_rank ? 0 : 3);
  return 0;
}
