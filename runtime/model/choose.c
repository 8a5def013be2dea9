#include "model/model.h"

#include "base/memory.h"

#include <math.h>

/* Among plans of nearly equal time, the one that leaves the program more of its own thread wins.
 * This keeps chunks from shrinking without end on a slow link, and gives large messages to a worker
 * even where the calling thread alone could keep up. */
static const double busy_weight = 0.1;
/* What waking one more thread is taken to cost the host, in nanoseconds. */
static const double thread_price = 2000;
static const double clear_gain = 1.05;

enum { CHUNK_STEP = 32, CANDIDATES_MAX = 24 };

static uint32_t even_cut(uint64_t bytes, uint64_t pieces) {
  uint64_t step = pieces * CHUNK_STEP;
  return (uint32_t)((bytes + step - 1) / step * CHUNK_STEP);
}

static unsigned list_chunks(const secmpi_profile *profile, secmpi_transfer transfer,
                            uint32_t chunks[CANDIDATES_MAX]) {
  unsigned count = 0;
  if (transfer.bytes <= SECMPI_EAGER_MAX) {
    static const uint8_t pieces[] = {1, 2, 3, 4, 6, 8, 16};
    for (size_t i = 0; i < SECMPI_COUNT_OF(pieces); i++)
      chunks[count++] = even_cut(transfer.bytes, pieces[i]);
  } else {
    for (uint32_t chunk = SECMPI_WINDOW_BYTES / 2; chunk >= 8 << 10; chunk /= 2)
      chunks[count++] = chunk;
    chunks[count++] = 48 << 10;
  }
  /* The largest that avoids the transport's rendezvous. */
  double fits = profile->links[transfer.link].eager_limit - SECMPI_RECORD_OVERHEAD;
  if (fits > 0 && fits < SECMPI_WINDOW_BYTES / 2.0)
    chunks[count++] = (uint32_t)fits / CHUNK_STEP * CHUNK_STEP;
  return count;
}

secmpi_plan secmpi_model_choose(const secmpi_profile *profile, secmpi_transfer transfer,
                                secmpi_plan fixed) {
  uint32_t chunks[CANDIDATES_MAX] = {fixed.chunk};
  unsigned count = fixed.chunk ? 1 : list_chunks(profile, transfer, chunks);
  unsigned workers = (unsigned)profile->workers;
  secmpi_plan best = secmpi_model_clamp(transfer.bytes, fixed, workers);
  uint32_t fewest = best.threads;
  uint32_t most = fixed.threads || transfer.bytes <= SECMPI_EAGER_MAX ? fewest : workers + 1;
  const secmpi_link_costs *link = &profile->links[transfer.link];
  uint32_t largest =
      secmpi_model_announces(link, transfer.bytes) ? UINT32_MAX : secmpi_model_record_limit(link);
  double best_price = INFINITY;
  for (uint32_t threads = fewest; threads <= most; threads++) {
    for (unsigned i = 0; i < count; i++) {
      secmpi_plan plan =
          secmpi_model_clamp(transfer.bytes, (secmpi_plan){chunks[i], threads}, workers);
      plan.chunk = SECMPI_MIN(plan.chunk, largest);
      secmpi_prediction predicted = secmpi_model_predict(profile, transfer, plan);
      double price = predicted.time + (busy_weight * predicted.busy) + (thread_price * threads);
      if (price < best_price) {
        best = plan;
        best_price = price;
      }
    }
  }
  return best;
}

bool secmpi_model_clearly_better(const secmpi_profile *profile, secmpi_transfer transfer,
                                 secmpi_plan plan, secmpi_plan other) {
  return secmpi_model_predict(profile, transfer, plan).time * clear_gain <
         secmpi_model_predict(profile, transfer, other).time;
}
