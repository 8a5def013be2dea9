// A rank's memory does not grow with the number of messages. TEST_MESSAGES sets how many.
#include "support/test.h"

#include <unistd.h>

enum { MIB = 1 << 20, WINDOW = 100 };

static long long resident_bytes(void) {
  char line[128];
  char *rest;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file);
  CHECK(fgets(line, sizeof line, file));
  fclose(file);
  CHECK(strtoll(line, &rest, 10) > 0);
  return strtoll(rest, NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void check_growth(long long before, long long limit) {
  long long growth = resident_bytes() - before;
  printf("%s: rank %d grew by %lld KiB\n", test_name, test_rank, growth / 1024);
  CHECK(growth < limit);
}

static void exchange(long messages) {
  for (long sent = 0; sent < messages; sent += 2 * WINDOW) {
    MPI_Request requests[2 * WINDOW];
    long out[WINDOW], in[WINDOW];
    for (int i = 0; i < WINDOW; i++) {
      out[i] = sent + i;
      int tag = (int)(out[i] % 30000);
      CHECK_MPI(MPI_Isend(&out[i], 1, MPI_LONG, !test_rank, tag, MPI_COMM_WORLD, &requests[i]));
      CHECK_MPI(
          MPI_Irecv(&in[i], 1, MPI_LONG, !test_rank, tag, MPI_COMM_WORLD, &requests[WINDOW + i]));
    }
    CHECK_MPI(MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE));
    CHECK(memcmp(in, out, sizeof in) == 0);
  }
}

static void many_small_messages(void) {
  const char *wanted = getenv("TEST_MESSAGES");
  exchange(20000);
  long long before = resident_bytes();
  exchange(wanted ? strtol(wanted, NULL, 10) : 1000000);
  check_growth(before, 2 * MIB);
}

// The consumer stays inside MPI, so all that the producer may send reaches it.
static void producer_far_ahead(void) {
  enum { BYTES = 3000, COUNT = 100000, CREDIT = 32 * MIB };
  char data[BYTES] = {0};
  long long before = resident_bytes();
  for (int i = 0; test_rank == 0 && i < COUNT; i++) {
    test_fill(data, 16, (uint64_t)i);
    CHECK_MPI(MPI_Send(data, BYTES, MPI_BYTE, 1, i == CREDIT / 2 / BYTES, MPI_COMM_WORLD));
  }
  if (test_rank == 1) {
    int found;
    // Half the credit goes out with no receive posted, as programs that lean on buffering need.
    CHECK_MPI(MPI_Probe(0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    for (double until = MPI_Wtime() + 0.5; MPI_Wtime() < until;)
      CHECK_MPI(MPI_Iprobe(0, 2, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
    for (int i = 0; i < COUNT; i++) {
      if (i % 1000 == 0)
        CHECK_MPI(MPI_Iprobe(0, 2, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
      CHECK_MPI(MPI_Recv(data, BYTES, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
      CHECK_FILLED(data, 16, (uint64_t)i);
    }
  }
  check_growth(before, 3 * CREDIT); // of the 300 MB that were sent
}

static const struct test_case cases[] = {TEST_CASE(many_small_messages),
                                         TEST_CASE(producer_far_ahead)};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
