// Messages far larger than any buffer of the runtime's. Takes 2 GiB on each of two ranks.
#include "support/test.h"

#include <sys/mman.h>
#include <sys/resource.h>

#define GIB ((size_t)1 << 30)
#define WORDS ((2 * GIB + 12344) / 8)

static uint64_t *words;

static long peak_kib(void) {
  struct rusage usage;
  CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
  return usage.ru_maxrss;
}

static void check_growth(long before, long most_mib) {
  long added = peak_kib() - before;
  printf("rank %d: peak memory grew by %ld KiB\n", test_rank, added);
  CHECK(added <= most_mib << 10);
}

// The sender's words differ from each other, and from the receiver's.
static void prepare(size_t count) {
  if (!words) {
    words = mmap(NULL, WORDS * 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(words != MAP_FAILED);
    madvise(words, WORDS * 8, MADV_HUGEPAGE);
  }
  for (size_t i = 0; i < count; i++)
    words[i] = test_rank == 0 ? ~i : 0;
}

static void transfer(size_t count) {
  if (test_rank == 0) {
    CHECK_MPI(MPI_Send(words, (int)count, MPI_UINT64_T, 1, 0, MPI_COMM_WORLD));
    return;
  }
  MPI_Status statuses[2];
  CHECK_MPI(MPI_Probe(0, 0, MPI_COMM_WORLD, &statuses[0]));
  CHECK_MPI(MPI_Recv(words, (int)WORDS, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD, &statuses[1]));
  for (int i = 0; i < 2; i++) {
    MPI_Count bytes = 0;
    int received = 0;
    CHECK_MPI(MPI_Get_count(&statuses[i], MPI_UINT64_T, &received));
    CHECK_EQ(received, count);
    CHECK_MPI(MPI_Get_elements_x(&statuses[i], MPI_BYTE, &bytes));
    CHECK_EQ(bytes, count * 8);
  }
  for (size_t i = 0; i < count; i++)
    if (words[i] != ~i)
      FAIL("wrong data in word %zu", i);
}

static void a_gibibyte_takes_little_memory(void) {
  prepare(GIB / 8);
  long before = peak_kib();
  transfer(GIB / 8);
  check_growth(before, 32);
}

// The sender offers 200 MB in messages that would each travel at once, before any is received.
static void a_flood_does_not_fill_the_receiver(void) {
  enum { COUNT = 4000, EACH = 6250 };
  static MPI_Request requests[COUNT];
  prepare(EACH);
  long before = peak_kib();
  for (int i = 0; i < COUNT && test_rank == 0; i++)
    CHECK_MPI(MPI_Isend(words, EACH, MPI_UINT64_T, 1, 0, MPI_COMM_WORLD, &requests[i]));
  CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
  for (int i = 0; i < COUNT && test_rank == 1; i++)
    CHECK_MPI(MPI_Recv(words, EACH, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  CHECK_MPI(MPI_Waitall(test_rank == 0 ? COUNT : 0, requests, MPI_STATUSES_IGNORE));
  CHECK_EQ(words[EACH - 1], ~(uint64_t)(EACH - 1));
  check_growth(before, 64);
}

static void over_two_gibibytes(void) {
  prepare(WORDS);
  transfer(WORDS);
}

static const struct test_case cases[] = {TEST_CASE_ON(2, a_gibibyte_takes_little_memory),
                                         TEST_CASE_ON(2, a_flood_does_not_fill_the_receiver),
                                         TEST_CASE_ON(2, over_two_gibibytes)};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
