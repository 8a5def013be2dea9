/* Every observation errs on the slow side, so only the fastest recent one is believed. If the
 * processors explain it, their costs are scaled to fit. If it is much slower, the wire is taken to
 * be the limit and its rate is fitted. */
#include "model/refine.h"

#include "base/memory.h"

#include <math.h>

enum { RUN = 32, BYTES_MIN = 256 << 10, BISECTIONS = 16 };

static const double tolerance = 1.1;
static const double wire_bound_above = 1.4;
/* A program that is always late looks like a slow transport. It may not move the costs further. */
static const double scale_max = 2;

static double pace(const secmpi_observation *seen) {
  return seen->time > 0 ? seen->time / ((double)seen->transfer.bytes * seen->transfer.transfers)
                        : INFINITY;
}

static double predicted(const secmpi_profile *profile, const secmpi_observation *seen) {
  return secmpi_model_predict(profile, seen->transfer, seen->plan).time;
}

static void set_wire(secmpi_link_costs *link, const secmpi_link_costs *start, double per_byte) {
  (void)start;
  link->per_byte = per_byte;
}

static secmpi_transport_costs scaled(secmpi_transport_costs costs, double scale) {
  return (secmpi_transport_costs){{costs.send.fixed * scale, costs.send.per_byte * scale},
                                  {costs.receive.fixed * scale, costs.receive.per_byte * scale}};
}

static void set_scale(secmpi_link_costs *link, const secmpi_link_costs *start, double scale) {
  link->eager = scaled(start->eager, scale);
  link->rendezvous = scaled(start->rendezvous, scale);
}

typedef void setter(secmpi_link_costs *link, const secmpi_link_costs *start, double value);

static void bisect(secmpi_profile *profile, const secmpi_link_costs *start,
                   const secmpi_observation *seen, setter *set, double low, double high) {
  for (int i = 0; i < BISECTIONS; i++) {
    double middle = (low + high) / 2;
    set(&profile->links[seen->transfer.link], start, middle);
    *(predicted(profile, seen) < seen->time ? &low : &high) = middle;
  }
}

static void fit(secmpi_profile *profile, const secmpi_link_costs *start,
                const secmpi_observation *seen) {
  secmpi_link_costs *link = &profile->links[seen->transfer.link];
  *link = *start;
  link->per_byte = 0;
  if (seen->transfer.link == SECMPI_LINK_REMOTE &&
      seen->time > wire_bound_above * predicted(profile, seen)) {
    bisect(profile, start, seen, set_wire, 0, 2 * pace(seen));
    return;
  }
  /* The wire was not the limit, so its rate is unknown. Assuming room to spare lets the next plan
   * try more threads, and the next observation show whether there was. */
  link->per_byte = fmin(start->per_byte, pace(seen) / 2);
  bisect(profile, start, seen, set_scale, 1 / scale_max, scale_max);
}

static bool differ(double a, double b) {
  return a > b * tolerance || b > a * tolerance;
}

bool secmpi_refine(secmpi_refiner *refiner, secmpi_profile *profile, secmpi_observation seen) {
  if (seen.transfer.bytes < BYTES_MIN || seen.time <= 0)
    return false;
  seen.transfer.transfers = SECMPI_MAX(seen.transfer.transfers, 1);
  secmpi_observation *fastest = refiner->fastest;
  if (pace(&seen) < pace(&fastest[0]))
    fastest[0] = seen;
  /* Early and often at first, but never on the first alone, which pays for page faults. */
  uint64_t count = ++refiner->seen;
  if (count < RUN ? count < 2 || (count & (count - 1)) : count % RUN)
    return false;
  secmpi_observation best = fastest[pace(&fastest[1]) < pace(&fastest[0])];
  if (count >= RUN) {
    fastest[1] = fastest[0];
    fastest[0].time = 0;
  }
  double before = predicted(profile, &best);
  if (!differ(before, best.time))
    return false;
  secmpi_profile fitted = *profile;
  fit(&fitted, &refiner->start, &best);
  /* A fit that is stuck at its bound must not empty the plan table again and again. */
  if (fabs(predicted(&fitted, &best) - before) < before / 100)
    return false;
  *profile = fitted;
  return true;
}
