// Two ranks exchange runs of medium messages and wait for each, so that key stream is made ahead.
// Sizes change, and short and long messages come between, so that much of it is made in vain.
#include "crypto/aead.h"
#include "model/plan.h"
#include "support/test.h"

#include <unistd.h>

enum { RUNS = 60, LONGEST = 200000 };

static uint8_t data[LONGEST];

static void pass(int from, int bytes, unsigned serial) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (test_rank == from) {
    usleep(100);
    for (int i = 0; i < bytes; i++)
      data[i] = (uint8_t)(serial + (unsigned)i / 3);
    if (serial % 3)
      CHECK_MPI(MPI_Send(data, bytes, MPI_BYTE, 1 - from, 0, MPI_COMM_WORLD));
    else
      CHECK_MPI(MPI_Isend(data, bytes, MPI_BYTE, 1 - from, 0, MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    return;
  }
  CHECK_MPI(MPI_Recv(data, LONGEST, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  for (int i = 0; i < bytes; i++)
    CHECK(data[i] == (uint8_t)(serial + (unsigned)i / 3));
}

static void runs_of_one_size(void) {
  struct test_random random = {1};
  unsigned serial = 0;
  if (secmpi_aead_is_native(SECMPI_SMALL_MAX))
    puts(secmpi_aead_is_native(LONGEST) ? "native: all sizes" : "native: some sizes");
  for (int run = 0; run < RUNS; run++) {
    int bytes = (int)test_random_below(&random, LONGEST >> (run % 5));
    for (int turn = 0; turn < 16; turn++)
      pass(turn % 2, test_random_below(&random, 8) ? bytes : bytes % 200, serial++);
  }
}

static const struct test_case cases[] = {TEST_CASE(runs_of_one_size)};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
