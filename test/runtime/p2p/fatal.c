// Usage: fatal [abort|late|file]
// Under a handler that ends the job, a failed call is named and the next statement never runs.
//   abort: the handler is MPI_ERRORS_ABORT.
//   late:  the launcher gets no processor for a while, and must still end the other rank.
//   file:  the same, and the call is on a file.
#include "support/test.h"

#include <signal.h>
#include <unistd.h>

// For longer than the rank waits for its last message to be read.
static void pause_the_launcher(void) {
  pid_t launcher = getppid();
  pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    closefrom(0);
    sleep(2);
    _exit(kill(launcher, SIGCONT));
  }
  usleep(100000);
  CHECK_EQ(kill(launcher, SIGSTOP), 0);
}

static void fail_on_a_file(const char *path) {
  MPI_File file;
  CHECK_MPI(MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
  CHECK_MPI(MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL));
  pause_the_launcher();
  MPI_File_read_all_end(file, NULL, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  CHECK_MPI(MPI_Init(&argc, &argv));
  const char *way = argc > 1 ? argv[1] : "";
#ifdef MPI_ERRORS_ABORT
  if (strcmp(way, "abort") == 0)
    CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT));
#endif
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  if (test_rank == 1) {
    if (strcmp(way, "late") == 0)
      pause_the_launcher();
    if (strcmp(way, "file") == 0)
      fail_on_a_file(argv[0]);
    else
      MPI_Send(NULL, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
    FAIL("the program ran on");
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
