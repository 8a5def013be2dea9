/* The MPI mode: scatter, encrypt, gather. This is ordinary MPI. The plugin compiles it, so the
 * data is sealed on its way to and from the other ranks. */
#include "study.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOT = 0 };

static bool running;
static int rank = ROOT;
static int ranks = 1;
static MPI_Datatype block_type;

void study_mpi_start(void) {
  MPI_Init(NULL, NULL);
  running = true;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Type_contiguous(AES_BLOCK, MPI_BYTE, &block_type);
  MPI_Type_commit(&block_type);
}

void study_mpi_finish(void) {
  if (!running)
    return;
  running = false;
  MPI_Type_free(&block_type);
  MPI_Finalize();
}

static bool message_is_unread(void) {
  struct stat status;
  int unread;
  return !fstat(STDERR_FILENO, &status) && S_ISFIFO(status.st_mode) &&
         !ioctl(STDERR_FILENO, FIONREAD, &unread) && unread;
}

void study_mpi_abort(void) {
  if (!running)
    return;
  /* MPICH's launcher, told to abort, drops the output that it has not read. */
  for (int milliseconds = 0; milliseconds < 1000 && message_is_unread(); milliseconds++)
    usleep(1000);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

bool study_mpi_is_root(void) {
  return rank == ROOT;
}

uint64_t study_mpi_share(uint64_t value) {
  if (running)
    MPI_Bcast(&value, 1, MPI_UINT64_T, ROOT, MPI_COMM_WORLD);
  return value;
}

void study_mpi_encrypt(const study_job *job, study_data data) {
  size_t total = study_block_count(study_mpi_share(data.bytes));
  if (total > INT_MAX)
    study_fail("the mpi mode takes less than 32 GiB");
  int *starts = study_allocate((size_t)ranks, sizeof *starts);
  int *counts = study_allocate((size_t)ranks, sizeof *counts);
  for (int i = 0; i < ranks; i++) {
    starts[i] = (int)study_part_start(total, ranks, i);
    counts[i] = (int)study_part_start(total, ranks, i + 1) - starts[i];
  }
  int count = counts[rank];
  /* The root works on its part where it lies. */
  void *copy = rank == ROOT ? NULL : study_allocate((size_t)count, AES_BLOCK);
  void *travelling = copy ? copy : MPI_IN_PLACE;
  MPI_Scatterv(data.blocks, counts, starts, block_type, travelling, count, block_type, ROOT,
               MPI_COMM_WORLD);
  study_encrypt_part(job, (size_t)starts[rank], (size_t)count, copy ? copy : data.blocks);
  MPI_Gatherv(travelling, count, block_type, data.blocks, counts, starts, block_type, ROOT,
              MPI_COMM_WORLD);
  free(copy);
  free(counts);
  free(starts);
}
