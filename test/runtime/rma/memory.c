// What a rank needs beside its window depends neither on the size of a call nor on their number.
#include "windows.h"

#include <malloc.h>
#include <sys/resource.h>

enum { HUGE_BYTES = 128 << 20, ALLOWED_KIB = 32 << 10 };

static long peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static void check_growth(long before) {
  long growth = peak_kib() - before;
  printf("%s: rank %d grew by %ld KiB\n", test_name, test_rank, growth);
#ifndef __SANITIZE_ADDRESS__ // it holds on to freed memory
  CHECK(growth < ALLOWED_KIB);
#endif
}

// Rank 1 holds its own lock at first, so whatever rank 0 sends has to wait.
static void many_calls(void) {
  enum { CALLS = 1500000 };
  struct window w = window_open(CREATED, sizeof(int));
  int one = 1;
  long before = peak_kib();
  if (w.rank == 1)
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w.win);
  MPI_Barrier(w.comm);
  if (w.rank == 0) {
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w.win);
    for (int call = 0; call < CALLS; call++)
      MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, w.win);
  } else {
    for (double end = MPI_Wtime() + 0.3; MPI_Wtime() < end;)
      MPI_Win_sync(w.win);
    CHECK_EQ(*(int *)w.base, 0);
  }
  MPI_Win_unlock(1, w.win);
  MPI_Barrier(w.comm);
  CHECK_EQ(*(int *)w.base, w.rank ? CALLS : 0);
  check_growth(before);
  window_close(&w);
}

static void huge_calls(void) {
  struct window w = window_open(CREATED, HUGE_BYTES);
  test_fill(w.base, HUGE_BYTES, (uint64_t)w.rank);
  long before = peak_kib();
  MPI_Win_fence(0, w.win);
  if (w.rank == 0)
    MPI_Put(w.base, HUGE_BYTES, MPI_BYTE, 1, 0, HUGE_BYTES, MPI_BYTE, w.win);
  MPI_Win_fence(0, w.win);
  if (w.rank == 0) {
    memset(w.base, 0, HUGE_BYTES);
    MPI_Get(w.base, HUGE_BYTES, MPI_BYTE, 1, 0, HUGE_BYTES, MPI_BYTE, w.win);
  }
  MPI_Win_fence(0, w.win);
  CHECK_FILLED(w.base, HUGE_BYTES, 0);
  check_growth(before);
  window_close(&w);
}

static void come_and_go(int count) {
  for (int round = 0; round < count; round++) {
    MPI_Win win;
    int slot;
    MPI_Win_create(&slot, sizeof slot, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&round, 1, MPI_INT, !test_rank, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(slot, round);
    MPI_Win_free(&win);
  }
}

static void many_windows(void) {
  enum { COUNT = 5000 };
  come_and_go(500);
  size_t before = mallinfo2().uordblks;
  come_and_go(COUNT);
  CHECK(mallinfo2().uordblks < before + 16L * COUNT);
}

static const struct test_case cases[] = {TEST_CASE_ON(2, many_calls), TEST_CASE_ON(2, huge_calls),
                                         TEST_CASE_ON(2, many_windows)};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
