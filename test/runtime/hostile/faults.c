// Fails each allocation of one rank in turn, and then every start of a thread. The job must end
// with a clear message or finish correctly, and never fall back to plaintext.
#include "job.h"
#include "mock_mpi.h"
#include "support/test.h"

#include <errno.h>
#include <sys/mman.h>

static long doomed;         // which allocation fails
static long countdown = -1; // in the rank that it fails in
static bool threads_fail;
static atomic_int *injected; // shared with the ranks

static bool fails(void) {
  if (countdown < 0)
    return false;
  if (countdown--)
    return false;
  ++*injected;
  errno = ENOMEM;
  return true;
}

#define FAILING(type, name, parameters, arguments, failure)                                        \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters {                                                                  \
    return fails() ? (failure) : __real_##name arguments;                                          \
  }
FAILING(void *, malloc, (size_t size), (size), NULL)
FAILING(void *, calloc, (size_t count, size_t size), (count, size), NULL)
FAILING(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
FAILING(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size), NULL)
FAILING(void *, mmap, (void *at, size_t size, int mode, int flags, int file, off_t offset),
        (at, size, mode, flags, file, offset), MAP_FAILED)

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
  if (!threads_fail)
    return __real_pthread_create(thread, attributes, run, argument);
  ++*injected;
  return EAGAIN;
}

static void doom_allocation(int rank) {
  countdown = rank == 1 ? doomed : -1;
}

static void doom_threads(int rank) {
  (void)rank;
  setenv("SECMPI_THREADS", "3", 1);
  threads_fail = true;
}

static void leave_unsealed(int rank) {
  (void)rank;
  setenv("SECMPI_SCOPE", "internode", 1);
}

static struct verdict run(void (*prepare)(int rank), bool leaks) {
  struct link *link = link_new();
  *injected = 0;
  struct verdict verdict = job_run(link, job_traffic, prepare);
  CHECK_EQ(job_leaked(link), leaks);
  link_free(link);
  return verdict;
}

int main(void) {
  injected =
      mmap(NULL, sizeof *injected, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(injected != MAP_FAILED);
  mock_start();
  CHECK_EQ(run(leave_unsealed, true).fate, FINISHED); // the control: a leak would be seen
  do {
    struct verdict verdict = run(doom_allocation, false);
    bool explained = verdict.fate == ABORTED && strstr(verdict.said, "secmpi: out of memory");
    if (verdict.fate != FINISHED && !explained)
      FAIL("allocation %ld failed, and the job ended with %d:\n%s", doomed, verdict.fate,
           verdict.said);
    doomed++;
  } while (*injected);
  CHECK(doomed > 20);
  CHECK_EQ(run(doom_threads, false).fate, FINISHED);
  CHECK(*injected > 0);
  printf("%ld allocations failed in turn\n", doomed - 1);
  mock_stop();
  return 0;
}
