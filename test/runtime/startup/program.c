// Usage: program [die|fork]
// Says "started" after one reduction. Before that, rank 1 may die, or send from a forked child.
#include "support/test.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  const char *then = argc > 1 ? argv[1] : "";
  int value = 42;
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  if (test_rank == 1 && strcmp(then, "die") == 0)
    raise(SIGKILL);
  if (test_rank == 1 && strcmp(then, "fork") == 0) {
    pid_t child = fork();
    if (child == 0) {
      MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
      puts("the child sent");
      fflush(stdout);
      _exit(0);
    }
    CHECK_EQ(waitpid(child, NULL, 0), child);
  }
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
  if (test_rank == 0)
    puts("started");
  CHECK_MPI(MPI_Finalize());
  return 0;
}
