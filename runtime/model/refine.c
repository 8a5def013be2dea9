/* A rank may have been busy outside MPI, so observations far slower than the fastest recent one are
 * left out, and the median of the rest is believed. If the processors explain it, the transport's
 * costs are scaled to fit. If it is much slower, the wire is taken to be the limit and its rate is
 * fitted. A link is taken to be alike in both directions. */
#include "model/refine.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { BYTES_MIN = 256 << 10, BISECTIONS = 16 };

static const double tolerance = 1.1;
static const double late_above = 1.5;
static const double wire_bound_above = 1.3;
/* A program that is always late looks like a slow transport. It may not move the costs further. */
static const double doublings_max = 2;

/* A link's costs on trial against one observation. */
typedef struct {
  secmpi_profile profile;
  const secmpi_link_costs *start;
  const secmpi_observation *seen;
  double per_byte;
  double doublings;
} fitting;

static bool agree(double a, double b) {
  return a < b * tolerance && b < a * tolerance;
}

static double pace(const secmpi_observation *seen) {
  return seen->time / ((double)seen->transfer.bytes * seen->transfer.transfers);
}

static secmpi_transport_costs scaled(secmpi_transport_costs costs, double doublings) {
  double scale = exp2(doublings);
  return (secmpi_transport_costs){{costs.send.fixed * scale, costs.send.per_byte * scale},
                                  {costs.receive.fixed * scale, costs.receive.per_byte * scale}};
}

/* Also brings the fitting's profile up to date. */
static double predicted(fitting *fit) {
  secmpi_link_costs *link = &fit->profile.links[fit->seen->transfer.link];
  link->per_byte = fit->per_byte;
  link->eager = scaled(fit->start->eager, fit->doublings);
  link->rendezvous = scaled(fit->start->rendezvous, fit->doublings);
  return secmpi_model_predict(&fit->profile, fit->seen->transfer, fit->seen->plan).time;
}

static void bisect(fitting *fit, double *unknown, double low, double high) {
  for (int i = 0; i < BISECTIONS; i++) {
    *unknown = (low + high) / 2;
    *(predicted(fit) < fit->seen->time ? &low : &high) = *unknown;
  }
}

static double paced_bytes(const fitting *fit) {
  return secmpi_model_paced_bytes(fit->start, fit->seen->transfer);
}

/* A rate that explains the time stands. For a new one, the more of a message the burst covers, the
 * stronger the evidence must be: its excess time would be charged to the few other bytes. */
static bool is_wire_bound(fitting fit) {
  if (agree(paced_bytes(&fit) * fit.per_byte, fit.seen->time))
    return true;
  fit.per_byte = 0;
  fit.doublings = 0;
  return fit.seen->transfer.link == SECMPI_LINK_REMOTE &&
         paced_bytes(&fit) * pace(fit.seen) > wire_bound_above * predicted(&fit);
}

static void explain(fitting *fit) {
  if (is_wire_bound(*fit)) {
    fit->doublings = 0;
    bisect(fit, &fit->per_byte, 0, 4 * pace(fit->seen));
    return;
  }
  /* The wire is faster than believed, by an unknown amount. Assuming room to spare lets the next
   * plan try more threads, and the next observation show whether there was. */
  if (paced_bytes(fit) * fit->per_byte > fit->seen->time)
    fit->per_byte = pace(fit->seen) / 2;
  bisect(fit, &fit->doublings, -doublings_max, doublings_max);
}

static int by_pace(const void *a, const void *b) {
  return (pace(a) > pace(b)) - (pace(a) < pace(b));
}

/* True when it is time to act on `typical`: often at first, but never on the first observation
 * alone, which pays for page faults. */
static bool record(secmpi_series *series, secmpi_observation seen, secmpi_observation *typical) {
  secmpi_observation *run = series->run;
  run[series->seen % SECMPI_SERIES_RUN] = seen;
  uint64_t count = ++series->seen;
  if (count < SECMPI_SERIES_RUN ? count < 2 || (count & (count - 1)) : count % SECMPI_SERIES_RUN)
    return false;
  count = SECMPI_MIN(count, (uint64_t)SECMPI_SERIES_RUN);
  qsort(run, count, sizeof *run, by_pace);
  while (pace(&run[count - 1]) > late_above * pace(run))
    count--;
  *typical = run[(count - 1) / 2];
  return true;
}

bool secmpi_refine(secmpi_refiner *refiner, secmpi_profile *profile, secmpi_observation seen) {
  uint64_t bytes = seen.transfer.bytes;
  if (bytes < BYTES_MIN || seen.time <= 0)
    return false;
  seen.transfer.transfers = SECMPI_MAX(seen.transfer.transfers, 1);
  unsigned size = (unsigned)(bytes >= 1 << 20) + (unsigned)(bytes >= 4 << 20);
  secmpi_observation typical;
  if (!record(&refiner->series[size], seen, &typical))
    return false;

  fitting fit = {*profile, &refiner->start, &typical, profile->links[seen.transfer.link].per_byte,
                 refiner->doublings};
  double before = predicted(&fit);
  if (agree(before, typical.time))
    return false;
  explain(&fit);
  /* A fit that is stuck at its bound must not empty the plan table again and again. */
  if (fabs(predicted(&fit) - before) < before / 100)
    return false;
  *profile = fit.profile;
  refiner->doublings = fit.doublings;
  return true;
}
