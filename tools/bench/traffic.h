/* Point-to-point messages of one size between a rank and its peers, in any of the three ways. */
#ifndef SECMPI_BENCH_TRAFFIC_H
#define SECMPI_BENCH_TRAFFIC_H

#include "payload.h"
#include "trial.h"

enum { BENCH_MESSAGES_MAX = 64 };

/* Block i of `out` goes to to[i], and block i of `in` comes from from[i]; both have tag i. */
typedef struct {
  size_t count;
  bool sends, receives;
  int to[BENCH_MESSAGES_MAX], from[BENCH_MESSAGES_MAX];
  bench_blocks out, in;
  MPI_Request requests[2 * BENCH_MESSAGES_MAX];
} bench_traffic;

/* Both ways, with one peer. */
bench_traffic bench_traffic_new(uint64_t bytes, size_t count, int peer);
void bench_traffic_free(bench_traffic *traffic);

void bench_traffic_post(bench_traffic *traffic, bench_way way);
void bench_traffic_wait(bench_traffic *traffic, bench_way way);

/* One round trip of the first block, in blocking calls. Rank 0 begins. */
void bench_traffic_bounce(void *state, unsigned way);

/* A trial of the three ways that lacks only `step` and `operations`. Its state is `traffic`. */
bench_trial bench_traffic_trial(const char *name, MPI_Comm team, bench_traffic *traffic);

#endif
