/* This rank's place in the job, and the engine lock. */
#ifndef SECMPI_JOB_JOB_H
#define SECMPI_JOB_JOB_H

#include "base/result.h"

#include <mpi.h>
#include <stdint.h>

typedef struct {
  int rank, size; /* in MPI_COMM_WORLD */
  int tag_limit;  /* MPI_TAG_UB */
  bool running;   /* the engine can be used */
  bool starting;  /* waits are subject to SECMPI_INIT_TIMEOUT */
  bool stopping;  /* waits may sleep */
  bool threaded;  /* MPI_THREAD_MULTIPLE */
  bool *local;    /* by world rank: shares this host */
  /* Private copies of MPI_COMM_WORLD that return their errors. */
  MPI_Comm records, chunks;
} secmpi_job_state;

extern secmpi_job_state secmpi_job SECMPI_HIDDEN;

void secmpi_job_take_lock(void);
void secmpi_job_drop_lock(void);

/* Lets every thread that waits for the lock have a turn. */
void secmpi_job_share_lock(void);

/* The engine lock guards everything in job/, p2p/, coll/, rma/ and io/: their functions expect it
 * held unless they say otherwise. It is not recursive, and exists only under MPI_THREAD_MULTIPLE.
 * Drop it around a native call that can block and around a user callback. */
static inline void secmpi_lock(void) {
  if (SECMPI_UNLIKELY(secmpi_job.threaded))
    secmpi_job_take_lock();
}

static inline void secmpi_unlock(void) {
  if (SECMPI_UNLIKELY(secmpi_job.threaded))
    secmpi_job_drop_lock();
}

_Noreturn void secmpi_job_native_failed(int code, const char *call) __attribute__((cold));

/* For a native call of our own, which has no reason to fail: ends the job if it does. */
#define SECMPI_NATIVE(call)                                                                        \
  do {                                                                                             \
    int native_code = (call);                                                                      \
    if (SECMPI_UNLIKELY(native_code != MPI_SUCCESS))                                               \
      secmpi_job_native_failed(native_code, #call);                                                \
  } while (0)

#endif
