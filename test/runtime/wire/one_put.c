// Usage: one_put FILE BYTES
// Puts BYTES ones into a window. The window is a mapped file, so that it outlives the job.
#include "support/test.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv) {
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK_EQ(argc, 3);
  int bytes = (int)strtol(argv[2], NULL, 10);
  char *ones = memset(test_alloc((size_t)bytes), 1, (size_t)bytes), *memory = NULL;
  if (test_rank == 1) {
    int file = open(argv[1], O_RDWR);
    memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(memory != MAP_FAILED);
    close(file);
  }
  MPI_Win win;
  MPI_Win_create(memory, memory ? bytes : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  MPI_Win_fence(0, win);
  if (test_rank == 0)
    MPI_Put(ones, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, win);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  free(ones);
  return MPI_Finalize();
}
