/* Ping-pong, and windows of messages in one direction or both. */
#include "base/memory.h"
#include "cases.h"
#include "job.h"
#include "report.h"
#include "traffic.h"

enum { WINDOW_BYTES = 8 << 20, WINDOW_MIN = 2, ANSWER_TAG = BENCH_MESSAGES_MAX };

void bench_pingpong(const char *name, uint64_t bytes, bench_effort effort) {
  bench_pair pair = bench_pair_join(bench_job_link());
  if (pair.team != MPI_COMM_NULL) {
    bench_traffic traffic = bench_traffic_new(bytes, 1, pair.peer);
    bench_trial trial = bench_traffic_trial(name, pair.team, &traffic);
    trial.step = bench_traffic_bounce;
    trial.operations = 2;
    bench_report(bench_trial_run(&trial, effort));
    bench_traffic_free(&traffic);
  }
  bench_pair_leave(&pair);
}

/* In one direction, an empty answer keeps the sender from running ahead. */
static void pass_window(void *state, unsigned way) {
  bench_traffic *traffic = state;
  bench_traffic_post(traffic, way);
  bench_traffic_wait(traffic, way);
  if (!traffic->sends)
    BENCH_CALL(way, Send, NULL, 0, MPI_BYTE, traffic->from[0], ANSWER_TAG, MPI_COMM_WORLD);
  else if (!traffic->receives)
    BENCH_CALL(way, Recv, NULL, 0, MPI_BYTE, traffic->to[0], ANSWER_TAG, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

static void run_windows(const char *name, uint64_t bytes, bench_effort effort, bench_pair pair,
                        bool both_ways) {
  if (pair.team != MPI_COMM_NULL) {
    int ranks = 0;
    PMPI_Comm_size(pair.team, &ranks);
    size_t window = SECMPI_MIN(SECMPI_MAX(WINDOW_BYTES / bytes, WINDOW_MIN), BENCH_MESSAGES_MAX);
    bench_traffic traffic = bench_traffic_new(bytes, window, pair.peer);
    traffic.sends = both_ways || bench_job.rank < pair.peer;
    traffic.receives = both_ways || !traffic.sends;
    bench_trial trial = bench_traffic_trial(name, pair.team, &traffic);
    trial.step = pass_window;
    trial.operations = (double)window * (both_ways ? ranks : ranks / 2.0);
    bench_report(bench_trial_run(&trial, effort));
    bench_traffic_free(&traffic);
  }
  bench_pair_leave(&pair);
}

void bench_bandwidth(const char *name, uint64_t bytes, bench_effort effort) {
  run_windows(name, bytes, effort, bench_pair_join(bench_job_link()), false);
}

void bench_bidirectional(const char *name, uint64_t bytes, bench_effort effort) {
  run_windows(name, bytes, effort, bench_pair_join(bench_job_link()), true);
}

void bench_pairs(const char *name, uint64_t bytes, bench_effort effort) {
  int half = bench_job.size / 2;
  int rank = bench_job.rank;
  bench_pair pair = {.peer = rank < half ? rank + half : rank - half};
  PMPI_Comm_split(MPI_COMM_WORLD, rank < 2 * half ? 0 : MPI_UNDEFINED, rank, &pair.team);
  run_windows(name, bytes, effort, pair, false);
}
