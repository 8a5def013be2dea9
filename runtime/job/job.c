#include "job/job.h"

#include "base/log.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

secmpi_job_state secmpi_job;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint queued; /* threads that found the lock taken */

void secmpi_job_take_lock(void) {
  if (!pthread_mutex_trylock(&lock))
    return;
  atomic_fetch_add_explicit(&queued, 1, memory_order_relaxed);
  pthread_mutex_lock(&lock);
  atomic_fetch_sub_explicit(&queued, 1, memory_order_relaxed);
}

void secmpi_job_drop_lock(void) {
  pthread_mutex_unlock(&lock);
}

void secmpi_job_share_lock(void) {
  if (!atomic_load_explicit(&queued, memory_order_relaxed))
    return;
  /* A mutex is not fair: without the yield, this thread would take it straight back. */
  secmpi_job_drop_lock();
  sched_yield();
  secmpi_job_take_lock();
}

void secmpi_job_native_failed(int code, const char *call) {
  char text[MPI_MAX_ERROR_STRING] = "unknown error";
  int length;
  PMPI_Error_string(code, text, &length);
  secmpi_fatal("%.*s failed on rank %d: %s", (int)strcspn(call, "("), call, secmpi_job.rank, text);
}
