#include "job.h"

#include "mock_mpi.h"
#include "support/test.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SMALL = 24, MEDIUM = 10000, LARGE = 140000, BUFFERS = 64, SECONDS = 100 };

// Every payload is a stretch of this, from an offset of its own.
static uint8_t text[LARGE + 4096];

static struct expectation {
  uint8_t *buffer;
  const uint8_t *payload;
  size_t bytes;
} expected[BUFFERS];
static int expectations;

static const uint8_t *payload(int message) {
  return text + (size_t)message * 16;
}

static struct expectation *expect(int message, size_t bytes) {
  static uint8_t room[8 * LARGE];
  static size_t used;
  CHECK(expectations < BUFFERS && used + bytes <= sizeof room);
  expected[expectations] = (struct expectation){room + used, payload(message), bytes};
  used += bytes;
  return &expected[expectations++];
}

static void verify(const struct expectation *delivered) {
  if (memcmp(delivered->buffer, delivered->payload, delivered->bytes) != 0)
    mock_exit(WRONG_DATA);
}

// Even a job that fails may leave in a buffer only true bytes and zeroes.
static bool buffers_sound(void) {
  for (int i = 0; i < expectations; i++)
    for (size_t at = 0; at < expected[i].bytes; at++)
      if (expected[i].buffer[at] && expected[i].buffer[at] != expected[i].payload[at])
        return false;
  return true;
}

static void receive(int message, size_t bytes, int source) {
  struct expectation *in = expect(message, bytes);
  MPI_Status status;
  int count;
  // Programs ignore return codes, so the job must not rely on them.
  MPI_Recv(in->buffer, (int)bytes, MPI_BYTE, source, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
  MPI_Get_count(&status, MPI_BYTE, &count);
  if (status.MPI_TAG != message || count != (int)bytes)
    mock_exit(WRONG_DATA);
  verify(in);
}

static void pass(int rank, int source, int destination, int message, size_t bytes) {
  if (rank == source)
    MPI_Send(payload(message), (int)bytes, MPI_BYTE, destination, message, MPI_COMM_WORLD);
  else if (rank == destination)
    receive(message, bytes, source);
}

static void broadcast(int rank, int message, size_t bytes) {
  struct expectation *in = expect(message, bytes);
  if (rank == 0)
    memcpy(in->buffer, in->payload, bytes);
  MPI_Bcast(in->buffer, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  verify(in);
}

void job_traffic(struct link *link, int rank) {
  (void)link;
  int message = 0;
  const size_t sizes[] = {SMALL, SMALL, MEDIUM, LARGE};
  for (size_t i = 0; i < TEST_LENGTH(sizes); i++) {
    pass(rank, 1, 0, message++, sizes[i]);
    pass(rank, 0, 2, message++, sizes[i]);
    pass(rank, 0, 1, message++, sizes[i]);
  }
  pass(rank, 0, 1, message++, LARGE);
  if (rank == 0)
    MPI_Ssend(payload(message), SMALL, MPI_BYTE, 1, message, MPI_COMM_WORLD);
  else if (rank == 1)
    receive(message, SMALL, 0);
  broadcast(rank, ++message, SMALL);
  broadcast(rank, ++message, LARGE);
  long sum = 1L << rank;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (sum != (1L << RANKS) - 1)
    mock_exit(WRONG_DATA);
}

void job_stalled_source(struct link *link, int rank) {
  enum { BURST = 20 };
  if (rank == 1)
    link->stalled_source = 2;
  pass(rank, 1, 2, 0, SMALL);
  for (int message = 0; rank == 2 && message < BURST; message++)
    pass(rank, 2, 1, message, SMALL);
  if (rank == 2) { // not through the runtime, which would be stalled too
    link_send(link, (struct packet){2, 0, 777, CHUNKS, 0, 1}, "");
  } else if (rank == 0) {
    unsigned seen = 0;
    while (link->sent[2][0][CHUNKS] < 3)
      CHECK(link_wait(link, rank, &seen));
  }
  pass(rank, 0, 1, BURST, SMALL);
  if (rank != 1)
    return;
  link->stalled_source = -1;
  link_send(link, (struct packet){1, 0, 777, CHUNKS, 0, 1}, ""); // wakes the others
  for (int message = 0; message < BURST; message++)
    pass(rank, 2, 1, message, SMALL);
}

bool job_leaked(const struct link *link) {
  for (int message = 0; message < 32; message++)
    if (memmem(link->bytes, link->used, payload(message), 16))
      return true;
  return false;
}

struct verdict job_run(struct link *link, void (*program)(struct link *link, int rank),
                       void (*prepare)(int rank)) {
  struct verdict verdict = {FINISHED, ""};
  pid_t ranks[RANKS];
  int log = memfd_create("stderr", 0);
  CHECK(log >= 0);
  test_fill(text, sizeof text, 7);
  fflush(NULL);
  for (int rank = 0; rank < RANKS; rank++) {
    ranks[rank] = fork();
    CHECK(ranks[rank] >= 0);
    if (ranks[rank])
      continue;
    alarm(SECONDS);
    dup2(log, STDERR_FILENO);
    mock_become(link, rank, buffers_sound);
    if (prepare)
      prepare(rank);
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    program(link, rank);
    MPI_Finalize();
    mock_exit(FINISHED);
  }
  static const int badness[] = {[FINISHED] = 0, [STUCK] = 1, [ABORTED] = 2, [WRONG_DATA] = 3};
  for (int rank = 0; rank < RANKS; rank++) {
    int status;
    CHECK_EQ(waitpid(ranks[rank], &status, 0), ranks[rank]);
    CHECK(pread(log, verdict.said, sizeof verdict.said - 1, 0) >= 0);
    int fate = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    if (fate != FINISHED && (fate < ABORTED || fate > WRONG_DATA))
      FAIL("rank %d crashed with status %#x:\n%s", rank, status, verdict.said);
    if (badness[fate] > badness[verdict.fate])
      verdict.fate = (enum fate)fate;
  }
  close(log);
  return verdict;
}
