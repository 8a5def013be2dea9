#include "traffic.h"

#include "job.h"

bench_traffic bench_traffic_new(uint64_t bytes, size_t count, int peer) {
  bench_traffic traffic = {.count = count,
                           .sends = true,
                           .receives = true,
                           .out = bench_blocks_new(bytes, count),
                           .in = bench_blocks_new(bytes, count)};
  for (size_t i = 0; i < count; i++)
    traffic.to[i] = traffic.from[i] = peer;
  bench_blocks_fill(&traffic.out, bench_job.rank);
  return traffic;
}

void bench_traffic_free(bench_traffic *traffic) {
  bench_blocks_free(&traffic->out);
  bench_blocks_free(&traffic->in);
}

void bench_traffic_post(bench_traffic *traffic, bench_way way) {
  int bytes = (int)bench_wire_bytes(&traffic->out, way);
  MPI_Request *request = traffic->requests;
  for (size_t i = 0; traffic->receives && i < traffic->count; i++)
    BENCH_CALL(way, Irecv, bench_wire(&traffic->in, i, way), bytes, MPI_BYTE, traffic->from[i],
               (int)i, MPI_COMM_WORLD, request++);
  for (size_t i = 0; traffic->sends && i < traffic->count; i++) {
    if (way == BENCH_NAIVE)
      bench_naive_seal(&traffic->out, i);
    BENCH_CALL(way, Isend, bench_wire(&traffic->out, i, way), bytes, MPI_BYTE, traffic->to[i],
               (int)i, MPI_COMM_WORLD, request++);
  }
}

void bench_traffic_wait(bench_traffic *traffic, bench_way way) {
  int count = (int)traffic->count * (traffic->sends + traffic->receives);
  BENCH_CALL(way, Waitall, count, traffic->requests, MPI_STATUSES_IGNORE);
  for (size_t i = 0; way == BENCH_NAIVE && traffic->receives && i < traffic->count; i++)
    bench_naive_open(&traffic->in, i);
}

static void send_first(bench_traffic *traffic, bench_way way) {
  if (way == BENCH_NAIVE)
    bench_naive_seal(&traffic->out, 0);
  BENCH_CALL(way, Send, bench_wire(&traffic->out, 0, way),
             (int)bench_wire_bytes(&traffic->out, way), MPI_BYTE, traffic->to[0], 0,
             MPI_COMM_WORLD);
}

void bench_traffic_bounce(void *state, unsigned way) {
  bench_traffic *traffic = state;
  if (bench_job.rank == 0)
    send_first(traffic, way);
  BENCH_CALL(way, Recv, bench_wire(&traffic->in, 0, way), (int)bench_wire_bytes(&traffic->in, way),
             MPI_BYTE, traffic->from[0], 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (way == BENCH_NAIVE)
    bench_naive_open(&traffic->in, 0);
  if (bench_job.rank != 0)
    send_first(traffic, way);
}

static void reset(void *state, unsigned variant) {
  (void)variant;
  bench_blocks_clear(&((bench_traffic *)state)->in);
}

static bool check(void *state, unsigned variant) {
  (void)variant;
  const bench_traffic *traffic = state;
  for (size_t i = 0; traffic->receives && i < traffic->count; i++)
    if (!bench_blocks_hold(&traffic->in, i, traffic->from[i], i))
      return false;
  return true;
}

bench_trial bench_traffic_trial(const char *name, MPI_Comm team, bench_traffic *traffic) {
  return (bench_trial){.name = name,
                       .bytes = traffic->in.bytes,
                       .team = team,
                       .variants = BENCH_WAYS,
                       .variant_names = bench_way_names,
                       .state = traffic,
                       .reset = reset,
                       .check = check};
}
