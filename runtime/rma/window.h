/* A window: its memory on every rank, its two sides, and the epochs that this rank is in. */
#ifndef SECMPI_RMA_WINDOW_H
#define SECMPI_RMA_WINDOW_H

#include "rma/origin.h"
#include "rma/shared.h"
#include "rma/target.h"

/* One rank's part. */
typedef struct {
  int64_t size, unit;
  int64_t offset; /* in the shared memory, if there is any; negative if it lies nowhere */
} secmpi_part;

typedef struct {
  secmpi_comm *comm; /* private */
  int flavor;
  secmpi_part *parts;
  bool uniform; /* `parts` has one, which stands for all */
  secmpi_shared shared;
  secmpi_origin origin;
  secmpi_target target;

  bool fenced; /* by a fence that did not rule out accesses, whatever epochs came since */
  bool posted, started;
  secmpi_lock_kind lock_all;
  secmpi_list locked, starts; /* channels */
} secmpi_window;

typedef struct {
  int flavor;
  void *base; /* of MPI_Win_create */
  int64_t size;
  int unit;
  bool gaps; /* a shared window's parts need not lie end to end */
} secmpi_window_spec;

/* Collective. Returns an MPI error class, the same on every rank. `window` must be zeroed. */
int secmpi_window_open(secmpi_window *window, secmpi_comm *parent, const secmpi_window_spec *spec);

/* Collective. */
void secmpi_window_close(secmpi_window *window);

static inline const secmpi_part *secmpi_window_part(const secmpi_window *window, int rank) {
  return &window->parts[window->uniform ? 0 : rank];
}

/* Where a rank's part of a window in shared memory lies in this process. */
static inline void *secmpi_window_address(const secmpi_window *window, int rank) {
  const secmpi_part *part = secmpi_window_part(window, rank);
  return part->offset >= 0 ? window->shared.data + part->offset : NULL;
}

static inline bool secmpi_window_is_shared(const secmpi_window *window) {
  return window->shared.guards;
}

#endif
