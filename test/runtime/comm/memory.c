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

static long long growth_over(int count) {
  long long before = heap_in_use();
  come_and_go(count);
  return heap_in_use() - before;
}

// A leak shows in both halves. libfabric may add a pool of buffers in one.
static void memory_stays_flat(void) {
  enum { HALF = 50000 };
  come_and_go(1000);
  long long first = growth_over(HALF);
  long long second = growth_over(HALF);
  printf("the heap grew by %lld and %lld bytes\n", first, second);
  CHECK(first < HALF || second < HALF);
}

static const struct test_case cases[] = {TEST_CASE(memory_stays_flat)};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
