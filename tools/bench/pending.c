/* Whether matching slows down as requests pile up. Plain MPI is left out: matching 100,000 requests
 * in reverse takes it minutes. */
#include "base/memory.h"
#include "cases.h"
#include "job.h"
#include "payload.h"
#include "report.h"

#include <stdlib.h>

enum { FEW = 10000, MANY = 100000, READY_TAG = MANY };

typedef struct {
  int peer;
  bool sends_first; /* messages wait for receives, not receives for messages */
  bool reversed;
  bench_blocks data;
  MPI_Request *requests;
} pile;

static void reset(void *state, unsigned variant) {
  (void)variant;
  if (bench_job.rank)
    bench_blocks_clear(&((pile *)state)->data);
}

/* The rank that goes first posts in order, and then lets the other begin. */
static void pile_up(pile *heap, int base, int count) {
  bool sender = bench_job.rank == 0;
  bool first = sender == heap->sends_first;
  int bytes = (int)heap->data.bytes;
  if (!first)
    MPI_Recv(NULL, 0, MPI_BYTE, heap->peer, READY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < count; i++) {
    int tag = base + (heap->reversed && !first ? count - 1 - i : i);
    uint8_t *data = bench_wire(&heap->data, (size_t)tag, BENCH_SECMPI);
    if (sender)
      MPI_Isend(data, bytes, MPI_BYTE, heap->peer, tag, MPI_COMM_WORLD, &heap->requests[i]);
    else
      MPI_Irecv(data, bytes, MPI_BYTE, heap->peer, tag, MPI_COMM_WORLD, &heap->requests[i]);
  }
  if (first)
    MPI_Send(NULL, 0, MPI_BYTE, heap->peer, READY_TAG, MPI_COMM_WORLD);
  MPI_Waitall(count, heap->requests, MPI_STATUSES_IGNORE);
  /* So that the next pile starts from nothing. */
  MPI_Sendrecv(NULL, 0, MPI_BYTE, heap->peer, READY_TAG + 1, NULL, 0, MPI_BYTE, heap->peer,
               READY_TAG + 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void step(void *state, unsigned variant) {
  int count = variant ? MANY : FEW;
  for (int base = 0; base < MANY; base += count)
    pile_up(state, base, count);
}

static bool check(void *state, unsigned variant) {
  (void)variant;
  for (size_t i = 0; i < MANY; i++)
    if (!bench_blocks_hold(&((pile *)state)->data, i, 0, i))
      return false;
  return true;
}

void bench_pending(const char *name, uint64_t bytes, bench_effort effort) {
  static const char *const counts[] = {"10,000", "100,000"};
  static const char *const labels[] = {"receives, in order", "receives, reversed",
                                       "messages, in order", "messages, reversed"};
  bench_pair pair = bench_pair_join(bench_job_link());
  if (pair.team != MPI_COMM_NULL) {
    pile heap = {.peer = pair.peer,
                 .data = bench_blocks_new(bytes, MANY),
                 .requests = secmpi_alloc(MANY, sizeof(MPI_Request))};
    bench_blocks_fill(&heap.data, 0);
    for (size_t i = 0; i < SECMPI_COUNT_OF(labels); i++) {
      heap.reversed = i % 2;
      heap.sends_first = i / 2;
      bench_trial trial = {.name = name,
                           .label = labels[i],
                           .bytes = bytes,
                           .team = pair.team,
                           .variants = SECMPI_COUNT_OF(counts),
                           .variant_names = counts,
                           .operations = MANY,
                           .state = &heap,
                           .reset = reset,
                           .step = step,
                           .check = check};
      bench_report(bench_trial_run(&trial, effort));
    }
    bench_blocks_free(&heap.data);
    free(heap.requests);
  }
  bench_pair_leave(&pair);
}
