/* A message passes three stages, chunk by chunk: the sender (seal, send), the wire, and the
 * receiver (receive, open). The slowest stage sets the slope; the first chunk pays for the stages
 * before it and the last chunk for those after it. For n chunks, roughly:
 *
 *   time = grant + (S + W + R) + latency + (n - 1) * max(S, W, R)
 *
 * Each stage costs a constant plus a slope, so small chunks pay the constants more often, and large
 * ones fill the pipeline more slowly. With t threads, a stage is shared among
 * 1 + (t - 1) * worker_speed, but never falls below the transport's part. With k transfers on a
 * link, each stage takes k times as long for a chunk and filling does not, which favours larger
 * chunks. Caches and other ranks' traffic are not modelled, except as they show in measured times.
 */
#include "model/model.h"

#include "base/memory.h"
#include "base/settings.h"

#include <math.h>

/* One rank's work on one chunk. */
typedef struct {
  double cipher;    /* until the chunk is sealed or opened */
  double transport; /* the calling thread's part, which no worker can take */
  double period;    /* between chunks, while many are waiting */
  double work;      /* the cipher's work, on the calling thread */
  double busy;      /* what the calling thread spends on the chunk, while many are waiting */
} stage;

typedef struct {
  double bytes; /* on the wire */
  double wait;  /* between the stages, beyond the wire's rate */
  stage sender;
  stage receiver;
} chunk_costs;

static double cost_of(secmpi_cost cost, double bytes) {
  return cost.fixed + (cost.per_byte * bytes);
}

/* Beside its bytes, a block costs about as much as copying this many. Whoever runs the cipher
 * packs.
 */
static double packing(const secmpi_profile *profile, uint64_t block, double bytes) {
  enum { BLOCK_OVERHEAD = 32 };
  return block ? profile->copy_per_byte * bytes * (1 + (BLOCK_OVERHEAD / (double)block)) : 0;
}

/* Workers relieve the calling thread for as long as its own stage or the wire takes. Counting any
 * other wait would make a plan look cheaper for being slow. */
static stage stage_of(const secmpi_profile *profile, double cipher, double transport, double wire,
                      unsigned threads) {
  if (threads == 1)
    return (stage){cipher, transport, cipher + transport, cipher, cipher + transport};
  double relief = (threads - 1) * profile->worker_speed;
  transport += profile->handoff;
  double period = fmax(transport, (cipher + transport) / (1 + relief));
  return (stage){profile->wake + (cipher / profile->worker_speed), transport, period, cipher,
                 transport + fmax(0, cipher - (relief * fmax(period, wire)))};
}

static chunk_costs costs_of(const secmpi_profile *profile, secmpi_model_transfer transfer,
                            secmpi_plan plan, double payload) {
  const secmpi_link_costs *link = &profile->links[transfer.link];
  bool announced = transfer.bytes > SECMPI_EAGER_MAX;
  double bytes = payload + (announced ? SECMPI_CHUNK_OVERHEAD : SECMPI_RECORD_OVERHEAD);
  bool eager = bytes <= link->eager_limit;
  const secmpi_transport_costs *transport = eager ? &link->eager : &link->rendezvous;
  double handshake = eager ? 0 : link->handshake;
  double pack = packing(profile, transfer.block, payload);
  double wire = link->per_byte * bytes;
  chunk_costs costs = {bytes, link->latency + handshake,
                       stage_of(profile, pack + cost_of(profile->seal, payload),
                                cost_of(transport->send, bytes), wire, plan.threads),
                       stage_of(profile, pack + cost_of(profile->open, payload),
                                cost_of(transport->receive, bytes), wire, plan.threads)};
  /* A chunk keeps its place in the window until its rank is done with it. */
  double window = announced ? fmax(2, floor((double)SECMPI_WINDOW_BYTES / plan.chunk)) : INFINITY;
  double held = handshake + wire;
  for (int side = 0; side < 2; side++) {
    stage *rank = side ? &costs.receiver : &costs.sender;
    rank->period =
        fmax(rank->period * transfer.transfers, (rank->cipher + rank->transport + held) / window);
  }
  return costs;
}

/* In a steady exchange a link is idle half of the time, which bounds the burst that it earns. */
double secmpi_model_paced_bytes(const secmpi_link_costs *link, secmpi_model_transfer transfer) {
  return ((double)transfer.bytes * transfer.transfers) -
         fmin(link->burst, (double)transfer.bytes / 2);
}

static double wire_time(const secmpi_link_costs *link, secmpi_model_transfer transfer,
                        double bytes) {
  return fmax(0, (bytes * transfer.transfers) - link->burst) * link->per_byte;
}

double secmpi_model_short_time(const secmpi_profile *profile, secmpi_link kind) {
  const secmpi_link_costs *link = &profile->links[kind];
  return profile->seal.fixed + link->eager.send.fixed + link->latency + link->eager.receive.fixed +
         profile->open.fixed;
}

secmpi_plan secmpi_model_clamp(uint64_t bytes, secmpi_plan plan, unsigned workers) {
  bool announced = bytes > SECMPI_EAGER_MAX;
  uint32_t largest = announced ? (uint32_t)SECMPI_CHUNK_MAX : (uint32_t)SECMPI_RECORD_PAYLOAD_MAX;
  uint32_t least =
      bytes > SECMPI_SMALL_MAX ? (uint32_t)SECMPI_CHUNK_MIN : (uint32_t)SECMPI_SMALL_MAX;
  plan.chunk = SECMPI_MIN(SECMPI_MAX(plan.chunk, least), largest);
  plan.threads = announced ? SECMPI_MIN(SECMPI_MAX(plan.threads, 1), workers + 1) : 1;
  return plan;
}

secmpi_prediction secmpi_model_predict(const secmpi_profile *profile,
                                       secmpi_model_transfer transfer, secmpi_plan plan) {
  const secmpi_link_costs *link = &profile->links[transfer.link];
  transfer.transfers = SECMPI_MAX(transfer.transfers, 1);
  plan = secmpi_model_clamp(transfer.bytes, plan, (unsigned)profile->workers);
  bool announced = transfer.bytes > SECMPI_EAGER_MAX;
  double payload = fmin(plan.chunk, (double)transfer.bytes);
  uint64_t whole_chunks = SECMPI_MAX(transfer.bytes / plan.chunk, 1);
  double chunks = (double)whole_chunks;
  double tail = (double)transfer.bytes - (chunks * payload);
  chunk_costs full = costs_of(profile, transfer, plan, payload);

  /* The sender seals ahead while it waits for the grant. */
  double grant = announced ? 2 * secmpi_model_short_time(profile, transfer.link) : 0;
  double first_sent = fmax(grant, full.sender.cipher) + full.sender.transport;
  double first_arrived = first_sent + wire_time(link, transfer, full.bytes) + full.wait;
  /* The calling thread opens the last chunk, and waits for no worker. */
  double drain = full.receiver.transport + full.receiver.work;
  double copy = announced || transfer.block ? 0 : profile->copy_per_byte * payload;

  /* When the last whole chunk leaves each stage. A period holds a chunk of each transfer, and only
   * this one's first has been paid for. */
  double periods = chunks - (1.0 / transfer.transfers);
  double sent = first_sent + (periods * full.sender.period);
  double crossed = fmax(sent + wire_time(link, transfer, full.bytes),
                        first_sent + wire_time(link, transfer, chunks * full.bytes));
  double opened = fmax(crossed + full.wait + drain + (chunks == 1 ? copy : 0),
                       first_arrived + drain + copy + (periods * full.receiver.period));
  double busy = chunks * (full.sender.busy + full.receiver.busy);
  if (tail > 0) {
    chunk_costs last = costs_of(profile, transfer, plan, tail);
    crossed = fmax(fmax(sent + last.sender.period, crossed) + wire_time(link, transfer, last.bytes),
                   first_sent + wire_time(link, transfer, (chunks * full.bytes) + last.bytes));
    opened = fmax(crossed + last.wait + last.receiver.transport + last.receiver.work,
                  opened + last.receiver.period);
    busy += last.sender.busy + last.receiver.busy;
  }
  return (secmpi_prediction){
      fmax(opened, secmpi_model_paced_bytes(link, transfer) * link->per_byte), busy + copy};
}
