#include "trial.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH_NS = 2000000, ROUNDS_MIN = 3 };

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(const double *sorted, size_t count, double part) {
  double at = part * (double)(count - 1);
  size_t below = (size_t)at;
  size_t above = SECMPI_MIN(below + 1, count - 1);
  return sorted[below] + ((at - (double)below) * (sorted[above] - sorted[below]));
}

bench_spread bench_spread_of(double *values, size_t count) {
  qsort(values, count, sizeof *values, compare);
  return (bench_spread){quantile(values, count, 0.25), quantile(values, count, 0.5),
                        quantile(values, count, 0.75)};
}

static double slowest(const bench_trial *trial, double time) {
  PMPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, trial->team);
  return time;
}

static uint64_t counted_clock(const bench_trial *trial) {
  return secmpi_clock_ns() - (trial->uncounted ? *trial->uncounted : 0);
}

/* The time of one step. */
static double run_batch(const bench_trial *trial, unsigned variant, unsigned steps) {
  trial->reset(trial->state, variant);
  /* Short steps would otherwise pay for the caches that the last variant took over. */
  if (steps > 1)
    trial->step(trial->state, variant);
  PMPI_Barrier(trial->team);
  uint64_t start = counted_clock(trial);
  for (unsigned i = 0; i < steps; i++)
    trial->step(trial->state, variant);
  double time = slowest(trial, (double)(counted_clock(trial) - start));
  if (!trial->check(trial->state, variant))
    secmpi_fatal("%s of %s delivered wrong data (%s)", trial->name,
                 secmpi_text_size(trial->bytes).text, trial->variant_names[variant]);
  return fmax(time, 1) / steps;
}

/* The same with what the step leaves uncounted, which takes the user's time all the same. */
static double whole_step(const bench_trial *trial, unsigned variant, unsigned steps) {
  uint64_t before = trial->uncounted ? *trial->uncounted : 0;
  double counted = run_batch(trial, variant, steps);
  uint64_t uncounted = trial->uncounted ? *trial->uncounted - before : 0;
  return counted + slowest(trial, (double)uncounted / steps);
}

/* Also warms every variant up. All get the same number of steps. */
static unsigned steps_in_batch(const bench_trial *trial, bench_effort effort) {
  double batch = fmin(BATCH_NS, effort.seconds * 1e9 / ROUNDS_MIN / trial->variants);
  double step = INFINITY;
  for (unsigned variant = 0; variant < trial->variants; variant++)
    step = fmin(step, whole_step(trial, variant, 1));
  if (step < batch / 8)
    step = fmin(step, whole_step(trial, 0, 8));
  return (unsigned)ceil(batch / fmax(step, 100));
}

static json_t *spread_json(bench_spread spread) {
  return json_pack("{sfsfsf}", "low", spread.low, "median", spread.median, "high", spread.high);
}

json_t *bench_result_variant(const json_t *result, size_t index) {
  return json_array_get(json_object_get(result, "variants"), index);
}

double bench_result_median(const json_t *result, size_t variant) {
  json_t *time = json_object_get(bench_result_variant(result, variant), "time_ns");
  return json_real_value(json_object_get(time, "median"));
}

/* Of one variant's samples, each divided by the other's unless that is NULL. */
static bench_spread spread_of_samples(const json_t *over, const json_t *under) {
  const json_t *tops = json_object_get(over, "samples_ns");
  const json_t *bottoms = json_object_get(under, "samples_ns");
  size_t count = json_array_size(tops);
  double *values = secmpi_alloc(count, sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = json_real_value(json_array_get(tops, i)) /
                (under ? json_real_value(json_array_get(bottoms, i)) : 1);
  bench_spread spread = bench_spread_of(values, count);
  free(values);
  return spread;
}

bench_spread bench_result_ratio(const json_t *result, size_t over, size_t under) {
  return spread_of_samples(bench_result_variant(result, over), bench_result_variant(result, under));
}

json_t *bench_trial_run(const bench_trial *trial, bench_effort effort) {
  unsigned steps = steps_in_batch(trial, effort);
  json_t *variants = json_array();
  for (unsigned i = 0; i < trial->variants; i++)
    json_array_append_new(variants,
                          json_pack("{sss[]}", "name", trial->variant_names[i], "samples_ns"));
  uint64_t start = secmpi_clock_ns();
  unsigned rounds = 0;
  do {
    for (unsigned turn = 0; turn < trial->variants; turn++) {
      /* Each goes first in its turn, and follows each of its neighbours. */
      unsigned place = rounds / trial->variants % 2 ? trial->variants - 1 - turn : turn;
      unsigned variant = (rounds + place) % trial->variants;
      json_array_append_new(json_object_get(json_array_get(variants, variant), "samples_ns"),
                            json_real(run_batch(trial, variant, steps) / trial->operations));
    }
    rounds++;
  } while (rounds < effort.rounds &&
           (rounds < ROUNDS_MIN ||
            slowest(trial, (double)(secmpi_clock_ns() - start)) < effort.seconds * 1e9));

  for (unsigned i = 0; i < trial->variants; i++) {
    json_t *variant = json_array_get(variants, i);
    json_object_set_new(variant, "time_ns", spread_json(spread_of_samples(variant, NULL)));
    json_object_set_new(variant, "ratio",
                        spread_json(spread_of_samples(variant, json_array_get(variants, 0))));
  }
  return json_pack("{sssssIsisiso}", "case", trial->name, "label", trial->label ? trial->label : "",
                   "bytes", (json_int_t)trial->bytes, "rounds", rounds, "steps", steps, "variants",
                   variants);
}
