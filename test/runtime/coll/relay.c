// Usage: relay [flip | swap | replay | mismatch | short]
// Watches the ciphertext that long broadcasts and allgathers hand to the MPI library. All data is
// zeros, so the ciphertext is the key stream. With an argument, rank 1 spoils a segment that it
// forwards, is sent plaintext in its place, or asks for less than the others, which must end the
// job.
#include "coll/trial.h"

#include <dlfcn.h>

enum { PIECE = 64 << 10, SEALED_PIECE = PIECE + 16, SEGMENT = 4 * SEALED_PIECE };
enum { BLOCK = 512 << 10, BROADCAST = 5 << 20, MOST_SEEN = 1024 };

static uint64_t seen[MOST_SEEN]; // how each piece that this rank sent begins
static int seen_count;
static const char *attack = "";
static bool armed;

static const void *spoil(const uint8_t *segment) {
  static uint8_t earlier[SEGMENT];
  static uint8_t spoilt[SEGMENT];
  if (!armed) {
    if (!seen_count)
      memcpy(earlier, segment, SEGMENT);
    return segment;
  }
  armed = false;
  memcpy(spoilt, strcmp(attack, "replay") == 0 ? earlier : segment, SEGMENT);
  if (strcmp(attack, "flip") == 0)
    spoilt[SEGMENT - 100] ^= 1;
  if (strcmp(attack, "swap") == 0) {
    memcpy(spoilt, segment + SEALED_PIECE, SEALED_PIECE);
    memcpy(spoilt + SEALED_PIECE, segment, SEALED_PIECE);
  }
  return spoilt;
}

// Stands in front of the MPI library's own.
int PMPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request) {
  if (count == SEGMENT) {
    if (memcmp(buf, (const char *)buf + 1, SEGMENT - 1) == 0)
      FAIL("plaintext was delivered to the MPI library");
    if (*attack && test_rank == 1)
      buf = spoil(buf);
    for (int at = 0; at < SEGMENT; at += SEALED_PIECE) {
      CHECK(seen_count < MOST_SEEN);
      memcpy(&seen[seen_count++], (const char *)buf + at, sizeof *seen);
    }
  }
  __typeof__(PMPI_Isend) *native = (__typeof__(PMPI_Isend) *)dlsym(RTLD_NEXT, "PMPI_Isend");
  return native(buf, count, datatype, dest, tag, comm, request);
}

static void start_twice(MPI_Request request) {
  for (int round = 0; round < 2; round++) {
    armed = round == 1;
    CHECK_MPI(MPI_Start(&request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
  CHECK_MPI(MPI_Request_free(&request));
}

// Returns how many pieces were sealed. Calls differ in one thing each that the key or nonce binds.
static int communicate(void) {
  char *zeros = test_alloc(BROADCAST);
  MPI_Comm comms[2];
  MPI_Request request = MPI_REQUEST_NULL;
  int bytes = BROADCAST - (test_rank == 1 && strcmp(attack, "short") == 0);
  CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]));
  CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]));
  CHECK_MPI(PERSISTENT_FORM(Bcast)(zeros, bytes, MPI_BYTE, 0, comms[0], MPI_INFO_NULL, &request));
  start_twice(request);
  if (*attack && test_rank == 2) {
    printf("delivered\n");
    fflush(stdout);
  }
  CHECK_MPI(PERSISTENT_FORM(Allgather)(MPI_IN_PLACE, 0, MPI_BYTE, zeros, BLOCK, MPI_BYTE, comms[0],
                                       MPI_INFO_NULL, &request));
  start_twice(request);
  for (int i = 0; i < 4; i++)
    CHECK_MPI(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, zeros, BLOCK, MPI_BYTE, comms[i % 2]));
  CHECK(!zeros[0] && memcmp(zeros, zeros + 1, BROADCAST - 1) == 0);
  CHECK_MPI(MPI_Comm_free(&comms[0]));
  CHECK_MPI(MPI_Comm_free(&comms[1]));
  free(zeros);
  return (2 * BROADCAST + 6 * test_size * BLOCK) / PIECE;
}

// Rank 0's counts make it choose no relay, and its block is as long as a sealed segment.
static void disagree(void) {
  const int counts[][3] = {{SEGMENT, 0, 0}, {4 * PIECE, 4 * PIECE, 4 * PIECE}};
  const int places[] = {0, BLOCK, 2 * BLOCK};
  char *zeros = test_alloc(3 * BLOCK);
  CHECK_MPI(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, zeros, counts[test_rank > 0], places,
                           MPI_BYTE, MPI_COMM_WORLD));
  CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
  free(zeros);
}

int main(int argc, char **argv) {
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
  attack = argc > 1 ? argv[1] : "";
  if (strcmp(attack, "mismatch") == 0)
    disagree();
  int pieces = communicate();

  // Each piece makes P - 1 hops as the same bytes, and no two pieces share a key stream.
  uint64_t *all = test_alloc((size_t)test_size * sizeof seen);
  int hops = 0;
  CHECK_MPI(MPI_Allreduce(&seen_count, &hops, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
  CHECK_EQ(hops, pieces * (test_size - 1));
  CHECK_MPI(
      MPI_Allgather(seen, MOST_SEEN, MPI_UINT64_T, all, MOST_SEEN, MPI_UINT64_T, MPI_COMM_WORLD));
  for (int i = 0; i < seen_count; i++) {
    int equal = 0;
    for (int j = 0; j < test_size * MOST_SEEN; j++)
      equal += all[j] == seen[i];
    CHECK(seen[i] != 0);
    CHECK_EQ(equal, test_size - 1);
  }
  free(all);
  CHECK_MPI(MPI_Finalize());
  return 0;
}
