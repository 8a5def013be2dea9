// Communicators that come and go leave nothing behind.
#include "works.h"

#include <malloc.h>

// Most have one rank, because the library makes those ten times as fast.
static void come_and_go(int count) {
  for (int i = 0; i < count; i++) {
    MPI_Comm made, parent = i % 101 ? MPI_COMM_SELF : MPI_COMM_WORLD;
    if (i % 2)
      CHECK_MPI(MPI_Comm_dup(parent, &made));
    else
      CHECK_MPI(MPI_Comm_split(parent, 0, -test_rank, &made));
    check_works_and_free(made);
  }
}

static long long heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return (long long)heap.uordblks + (long long)heap.hblkhd;
}

static void memory_stays_flat(void) {
  enum { COUNT = 100000 };
  come_and_go(1000);
  long long before = heap_in_use();
  come_and_go(COUNT);
  long long growth = heap_in_use() - before;
  printf("the heap grew by %lld bytes\n", growth);
  CHECK(growth < COUNT);
}

static const struct test_case cases[] = {TEST_CASE(memory_stays_flat)};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
