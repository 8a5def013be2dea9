// Windows of every flavor behind one face, so that each case can run on all of them.
#ifndef SECMPI_TEST_RMA_WINDOWS_H
#define SECMPI_TEST_RMA_WINDOWS_H

#include "support/test.h"

enum flavor { CREATED, ALLOCATED, DYNAMIC, SHARED, FLAVORS };

// Its ranks are the world's in reverse, and displacements count bytes from `starts[rank]`.
struct window {
  MPI_Win win;
  MPI_Comm comm;
  enum flavor flavor;
  int rank, size, next, previous;
  void *base; // zeroed
  MPI_Aint *starts;
};

static inline struct window window_open(enum flavor flavor, size_t bytes) {
  struct window w = {.flavor = flavor, .size = test_size, .rank = test_size - 1 - test_rank};
  w.next = (w.rank + 1) % w.size;
  w.previous = (w.rank + w.size - 1) % w.size;
  CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, 0, w.rank, &w.comm));
  MPI_Aint size = (MPI_Aint)bytes, start = 0;
  if (flavor == CREATED) {
    CHECK_MPI(MPI_Win_create(w.base = test_alloc(bytes), size, 1, MPI_INFO_NULL, w.comm, &w.win));
  } else if (flavor == DYNAMIC) {
    CHECK_MPI(MPI_Win_create_dynamic(MPI_INFO_NULL, w.comm, &w.win));
    CHECK_MPI(MPI_Win_attach(w.win, w.base = test_alloc(bytes), size));
    MPI_Get_address(w.base, &start);
  } else {
    CHECK_MPI((flavor == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        size, 1, MPI_INFO_NULL, w.comm, (void *)&w.base, &w.win));
    memset(w.base, 0, bytes);
  }
  w.starts = test_alloc((size_t)w.size * sizeof start);
  CHECK_MPI(MPI_Allgather(&start, 1, MPI_AINT, w.starts, 1, MPI_AINT, w.comm));
  return w;
}

static inline void window_close(struct window *w) {
  CHECK_MPI(MPI_Win_free(&w->win));
  CHECK(w->win == MPI_WIN_NULL);
  if (w->flavor == CREATED || w->flavor == DYNAMIC)
    free(w->base);
  free(w->starts);
  MPI_Comm_free(&w->comm);
}

static inline void on_every_flavor(size_t bytes, void (*run)(const struct window *)) {
  for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
    struct window w = window_open(flavor, bytes);
    run(&w);
    window_close(&w);
  }
}

// Defines a test case whose body runs on a fresh window `w` of each flavor.
#define WINDOW_CASE(name, bytes)                                                                   \
  static void name##_on(const struct window *w);                                                   \
  static void name(void) {                                                                         \
    on_every_flavor(bytes, name##_on);                                                             \
  }                                                                                                \
  static void name##_on(const struct window *w)

static inline MPI_Group group_of(const struct window *w, int count, const int *ranks) {
  MPI_Group all, part;
  CHECK_MPI(MPI_Win_get_group(w->win, &all));
  MPI_Group_incl(all, count, ranks, &part);
  MPI_Group_free(&all);
  return part;
}

#endif
