/* Ping-pong through secmpi under many plans. */
#ifndef SECMPI_BENCH_SWEEP_H
#define SECMPI_BENCH_SWEEP_H

#include "job.h"
#include "trial.h"

/* Both ranks of the pair call it. The first variant follows the model and the others are fixed.
 * Each also gets its "chunk", its "threads", and the time that was predicted before the trial. */
json_t *bench_sweep_run(const char *name, bench_pair pair, uint64_t bytes, double eager_limit,
                        bench_effort effort);

secmpi_plan bench_sweep_plan(const json_t *result, size_t variant);

#endif
