/* Times several ways of doing one thing. They take turns, round by round, so that whatever else the
 * machine does falls on all alike, and ratios are taken within a round. */
#ifndef SECMPI_BENCH_TRIAL_H
#define SECMPI_BENCH_TRIAL_H

#include "base/text.h"

#include <jansson.h>
#include <mpi.h>

enum { BENCH_VARIANTS_MAX = 80, BENCH_ROUNDS_MAX = 10000 };

/* A trial ends at `rounds`, or after `seconds` once it has three rounds. */
typedef struct {
  unsigned rounds;
  double seconds;
} bench_effort;

typedef struct {
  const char *name;
  const char *label; /* tells trials of one name and size apart, or NULL */
  uint64_t bytes;
  MPI_Comm team; /* native: the ranks that take part. The slowest one's time counts. */
  unsigned variants;
  const char *const *variant_names; /* ratios are to the first */
  double operations;                /* in one step; times are for one */
  const uint64_t *uncounted;        /* or NULL: a running total of time that steps leave out */

  void *state;
  void (*reset)(void *state, unsigned variant); /* forgets what was received */
  void (*step)(void *state, unsigned variant);
  bool (*check)(void *state, unsigned variant); /* false ends the job */
} bench_trial;

typedef struct {
  double low, median, high; /* the quartiles */
} bench_spread;

/* Sorts the values. */
bench_spread bench_spread_of(double *values, size_t count);

/* The whole team calls it, and each gets the same result: one of the `results` of report.h. */
json_t *bench_trial_run(const bench_trial *trial, bench_effort effort);

json_t *bench_result_variant(const json_t *result, size_t index);
double bench_result_median(const json_t *result, size_t variant);

/* Of the rounds' ratios between two variants' times. */
bench_spread bench_result_ratio(const json_t *result, size_t over, size_t under);

#endif
