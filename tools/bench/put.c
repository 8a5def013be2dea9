/* One MPI_Put from rank 0 to its partner, and the fence that completes it. */
#include "cases.h"
#include "job.h"
#include "report.h"
#include "traffic.h"

typedef struct {
  bench_traffic traffic; /* first, so that it serves as the trial's state */
  MPI_Win windows[BENCH_WAYS];
} epoch;

static void step(void *state, unsigned way) {
  epoch *put = state;
  bench_traffic *traffic = &put->traffic;
  int bytes = (int)bench_wire_bytes(&traffic->out, way);
  if (traffic->sends) {
    if (way == BENCH_NAIVE)
      bench_naive_seal(&traffic->out, 0);
    BENCH_CALL(way, Put, bench_wire(&traffic->out, 0, way), bytes, MPI_BYTE, traffic->to[0], 0,
               bytes, MPI_BYTE, put->windows[way]);
  }
  BENCH_CALL(way, Win_fence, 0, put->windows[way]);
  if (way != BENCH_NAIVE)
    return;
  /* The next Put must not land in the ciphertext while it is being opened. */
  if (traffic->receives)
    bench_naive_open(&traffic->in, 0);
  PMPI_Win_fence(0, put->windows[way]);
}

static int create(epoch *put, bench_way way) {
  const bench_blocks *in = &put->traffic.in;
  int error =
      BENCH_CALL(way, Win_create, bench_wire(in, 0, way), (MPI_Aint)bench_wire_bytes(in, way), 1,
                 MPI_INFO_NULL, MPI_COMM_WORLD, &put->windows[way]);
  return error ? error : BENCH_CALL(way, Win_fence, 0, put->windows[way]);
}

void bench_put(const char *name, uint64_t bytes, bench_effort effort) {
  int partner = bench_job.partners[bench_job_link()];
  epoch put = {.traffic = bench_traffic_new(bytes, 1, bench_job.rank ? 0 : partner)};
  put.traffic.sends = bench_job.rank == 0;
  put.traffic.receives = bench_job.rank == partner;
  PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int error = create(&put, BENCH_PLAIN);
  PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  if (error) {
    bench_report_skip("plain MPI cannot create a window here; with Open MPI 4 over TCP, pass "
                      "--mca osc pt2pt");
  } else {
    create(&put, BENCH_NAIVE);
    create(&put, BENCH_SECMPI);
    bench_trial trial = bench_traffic_trial(name, MPI_COMM_WORLD, &put.traffic);
    trial.step = step;
    trial.operations = 1;
    bench_report(bench_trial_run(&trial, effort));
    for (int way = 0; way < BENCH_WAYS; way++)
      BENCH_CALL(way, Win_free, &put.windows[way]);
  }
  bench_traffic_free(&put.traffic);
}
