// Usage: containers [STEP...]
// Takes each step, then shares a window among the ranks of a node, and says how that went.
#include "support/test.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <unistd.h>

enum { PART_BYTES = 4 << 20 };

static int arguments;
static char **argument;

static bool wanted(const char *step) {
  for (int i = 1; i < arguments; i++)
    if (!strcmp(argument[i], step))
      return true;
  return false;
}

static void take_own_name(void) {
  char name[32];
  CHECK_EQ(unshare(CLONE_NEWUTS), 0);
  CHECK_EQ(sethostname(name, snprintf(name, sizeof name, "container-%d", getpid())), 0);
}

static void fill_shm(void) {
  static const char block[4096];
  int file = open("/dev/shm", O_TMPFILE | O_WRONLY, 0600);
  CHECK(file >= 0);
  while (write(file, block, sizeof block) > 0)
    continue;
}

// These come after the MPI library has made its own connections and mappings.
static void take_later_steps(void) {
  if (wanted("own-network"))
    CHECK_EQ(unshare(CLONE_NEWNET), 0);
  if (wanted("own-shm") || wanted("no-shm")) {
    CHECK_EQ(unshare(CLONE_NEWNS), 0);
    CHECK_EQ(mount("none", wanted("no-shm") ? "/dev" : "/dev/shm", "tmpfs", 0, NULL), 0);
  }
}

static void use(MPI_Win win, MPI_Comm node, void *own) {
  int rank, size, unit;
  MPI_Aint bytes;
  void *next;
  CHECK_MPI(MPI_Comm_rank(node, &rank));
  CHECK_MPI(MPI_Comm_size(node, &size));
  CHECK_MPI(MPI_Win_fence(0, win));
  test_fill(own, PART_BYTES, rank);
  CHECK_MPI(MPI_Win_fence(0, win));
  CHECK_MPI(MPI_Win_shared_query(win, (rank + 1) % size, &bytes, &unit, (void *)&next));
  CHECK_FILLED(next, PART_BYTES, (rank + 1) % size);
  if (wanted("die"))
    raise(SIGKILL);
  CHECK_MPI(MPI_Win_free(&win));
}

int main(int argc, char **argv) {
  MPI_Comm node;
  MPI_Win win;
  void *own;
  int size, class;
  arguments = argc, argument = argv;
  if (wanted("own-name"))
    take_own_name();
  CHECK_MPI(MPI_Init(NULL, NULL));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK_MPI(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  CHECK_MPI(MPI_Comm_size(node, &size));
  CHECK_MPI(MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN));
  int network = open("/proc/self/ns/net", O_RDONLY);
  take_later_steps();
  if (wanted("full-shm"))
    fill_shm();
  int code = MPI_Win_allocate_shared(wanted("too-much") ? (MPI_Aint)1 << 50 : PART_BYTES, 1,
                                     MPI_INFO_NULL, node, (void *)&own, &win);
  CHECK_MPI(MPI_Error_class(code, &class));
  if (code == MPI_SUCCESS)
    use(win, node, own);
  if (!test_rank)
    printf("%d ranks: %s\n", size,
           class == MPI_SUCCESS          ? "shared"
           : class == MPI_ERR_RMA_SHARED ? "MPI_ERR_RMA_SHARED"
           : class == MPI_ERR_NO_MEM     ? "MPI_ERR_NO_MEM"
                                         : "another error");
  CHECK_EQ(setns(network, CLONE_NEWNET), 0); // libfabric connects as MPI ends
  return MPI_Finalize();
}
