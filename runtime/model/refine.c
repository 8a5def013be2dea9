/* A rank may have been busy outside MPI, so observations far slower than the fastest recent one are
 * left out, and the median of the rest is believed. If the processors explain it, the transport's
 * costs are scaled to fit. If it is much slower, the wire is taken to be the limit and its rate is
 * fitted. */
#include "model/refine.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { BYTES_MIN = 256 << 10, BISECTIONS = 16 };

static const double tolerance = 1.1;
static const double late_above = 1.5;
static const double shared_part = 0.7;
static const double wire_bound_above = 1.3;
/* A program that is always late looks like a slow transport. It may not move the costs further. */
static const double doublings_max = 2;

/* A link's costs on trial against one observation. */
typedef struct {
  secmpi_profile profile;
  const secmpi_link_costs *start;
  const secmpi_observation *seen;
  double per_byte;
  double doublings[2];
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
  link->eager = scaled(fit->start->eager, fit->doublings[0]);
  link->rendezvous = scaled(fit->start->rendezvous, fit->doublings[1]);
  return secmpi_model_predict(&fit->profile, fit->seen->transfer, fit->seen->plan).time;
}

static void bisect(fitting *fit, double *unknown, double low, double high) {
  for (int i = 0; i < BISECTIONS; i++) {
    *unknown = (low + high) / 2;
    *(predicted(fit) < fit->seen->time ? &low : &high) = *unknown;
  }
}

/* The bytes that had to wait for the wire's rate. */
static double paced_bytes(const fitting *fit) {
  secmpi_model_transfer transfer = fit->seen->transfer;
  return ((double)transfer.bytes * transfer.transfers) -
         secmpi_model_burst(fit->start, transfer.bytes);
}

/* A rate that explains the time stands. For a new one, the more of a message the burst covers, the
 * stronger the evidence must be: its excess time would be charged to the few other bytes. */
static bool is_wire_bound(fitting fit, bool rendezvous) {
  if (agree(paced_bytes(&fit) * fit.per_byte, fit.seen->time))
    return true;
  fit.per_byte = 0;
  fit.doublings[rendezvous] = 0;
  return fit.seen->transfer.link == SECMPI_LINK_REMOTE &&
         paced_bytes(&fit) * pace(fit.seen) > wire_bound_above * predicted(&fit);
}

static void explain(fitting *fit, bool rendezvous) {
  double *own = &fit->doublings[rendezvous];
  double *other = &fit->doublings[!rendezvous];
  double before = *own;
  if (is_wire_bound(*fit, rendezvous)) {
    *own = 0;
    bisect(fit, &fit->per_byte, 0, 4 * pace(fit->seen));
  } else {
    /* The wire is faster than believed, by an unknown amount. Assuming room to spare lets the next
     * plan try more threads, and the next observation show whether there was. */
    if (paced_bytes(fit) * fit->per_byte > fit->seen->time)
      fit->per_byte = pace(fit->seen) / 2;
    bisect(fit, own, -doublings_max, doublings_max);
  }
  /* What slows one protocol mostly slows both. The rest of any bad news stays with the one that was
   * used, so that the other gets its turn. */
  double news = *own - before;
  *other = fmin(doublings_max, fmax(-doublings_max, *other + fmin(news, news * shared_part)));
}

/* A protocol that was left in a slow spell would never be timed again. It gets another try after 8,
 * 32, 128 and so on of the other's transfers, which costs ever less if it is really the slower. */
static bool pardon(fitting *fit, bool rendezvous, uint64_t count) {
  bool due = count >= 8 && !(count & (count - 1)) && __builtin_ctzll(count) % 2;
  if (!due || fit->doublings[!rendezvous] <= fit->doublings[rendezvous])
    return false;
  fit->doublings[!rendezvous] = fit->doublings[rendezvous];
  return true;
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
  bool rendezvous = seen.plan.chunk + (double)SECMPI_CHUNK_OVERHEAD > refiner->start.eager_limit;
  unsigned size = (unsigned)(bytes >= 1 << 20) + (unsigned)(bytes >= 4 << 20);
  secmpi_observation typical;
  secmpi_series *series = &refiner->series[rendezvous][size];
  if (!record(series, seen, &typical))
    return false;

  fitting fit = {*profile,
                 &refiner->start,
                 &typical,
                 profile->links[seen.transfer.link].per_byte,
                 {refiner->doublings[0], refiner->doublings[1]}};
  double before = predicted(&fit);
  if (!agree(before, typical.time))
    explain(&fit, rendezvous);
  bool pardoned = pardon(&fit, rendezvous, series->seen);
  /* A fit that is stuck at its bound must not empty the plan table again and again. */
  if (fabs(predicted(&fit) - before) < before / 100 && !pardoned)
    return false;
  *profile = fit.profile;
  refiner->doublings[0] = fit.doublings[0];
  refiner->doublings[1] = fit.doublings[1];
  return true;
}
