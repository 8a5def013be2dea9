/* The size is that of one rank's block. The naive way seals each block, runs the native collective
 * on the ciphertext, and opens what arrives. */
#include "base/memory.h"
#include "cases.h"
#include "job.h"
#include "payload.h"
#include "report.h"

typedef struct {
  bench_blocks out, in; /* `in` has a block for each rank */
} buffers;

static void reset(void *state, unsigned way) {
  (void)way;
  bench_blocks_clear(&((buffers *)state)->in);
}

static void open_all(buffers *data, bench_way way) {
  for (size_t i = 0; way == BENCH_NAIVE && i < data->in.count; i++)
    if (i != (size_t)bench_job.rank)
      bench_naive_open(&data->in, i);
}

/* A rank's own block is left out: no way needs to encrypt it. */
static bool check_blocks(const buffers *data, size_t origin) {
  for (int rank = 0; rank < bench_job.size; rank++)
    if (rank != bench_job.rank && !bench_blocks_hold(&data->in, (size_t)rank, rank, origin))
      return false;
  return true;
}

static bool check_gathered(void *state, unsigned way) {
  (void)way;
  return check_blocks(state, 0);
}

static bool check_transposed(void *state, unsigned way) {
  (void)way;
  return check_blocks(state, (size_t)bench_job.rank);
}

/* Every rank is the root once, so that one broadcast cannot hide behind the next. */
static void bcast(void *state, unsigned way) {
  buffers *data = state;
  for (int root = 0; root < bench_job.size; root++) {
    bool mine = root == bench_job.rank;
    if (way == BENCH_NAIVE && mine)
      bench_naive_seal(&data->out, 0);
    BENCH_CALL(way, Bcast,
               mine ? bench_wire(&data->out, 0, way) : bench_wire(&data->in, (size_t)root, way),
               (int)bench_wire_bytes(&data->in, way), MPI_BYTE, root, MPI_COMM_WORLD);
    if (way == BENCH_NAIVE && !mine)
      bench_naive_open(&data->in, (size_t)root);
  }
}

static void allgather(void *state, unsigned way) {
  buffers *data = state;
  int bytes = (int)bench_wire_bytes(&data->in, way);
  if (way == BENCH_NAIVE)
    bench_naive_seal(&data->out, 0);
  BENCH_CALL(way, Allgather, bench_wire(&data->out, 0, way), bytes, MPI_BYTE,
             bench_wire(&data->in, 0, way), bytes, MPI_BYTE, MPI_COMM_WORLD);
  open_all(data, way);
}

static void alltoall(void *state, unsigned way) {
  buffers *data = state;
  int bytes = (int)bench_wire_bytes(&data->in, way);
  for (size_t i = 0; way == BENCH_NAIVE && i < data->out.count; i++)
    if (i != (size_t)bench_job.rank)
      bench_naive_seal(&data->out, i);
  BENCH_CALL(way, Alltoall, bench_wire(&data->out, 0, way), bytes, MPI_BYTE,
             bench_wire(&data->in, 0, way), bytes, MPI_BYTE, MPI_COMM_WORLD);
  open_all(data, way);
}

static double *numbers(const bench_blocks *blocks, int index) {
  return (double *)(void *)bench_wire(blocks, (size_t)index, BENCH_PLAIN);
}

/* The sum lands in the rank's own block. Ciphertext cannot be added, so the naive way gathers. */
static void allreduce(void *state, unsigned way) {
  buffers *data = state;
  int count = (int)(data->in.bytes / sizeof(double));
  double *sum = numbers(&data->in, bench_job.rank);
  if (way != BENCH_NAIVE) {
    BENCH_CALL(way, Allreduce, data->out.plain, sum, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return;
  }
  allgather(data, way);
  for (int i = 0; i < count; i++)
    sum[i] = numbers(&data->out, 0)[i];
  for (int rank = 0; rank < bench_job.size; rank++)
    if (rank != bench_job.rank)
      PMPI_Reduce_local(numbers(&data->in, rank), sum, count, MPI_DOUBLE, MPI_SUM);
}

static bool check_sum(void *state, unsigned way) {
  (void)way;
  const buffers *data = state;
  double weight = bench_job.size * (bench_job.size + 1.0) / 2;
  for (size_t i = 0; i < data->in.bytes / sizeof(double); i++)
    if (numbers(&data->in, bench_job.rank)[i] != weight * (double)(i + 1))
      return false;
  return true;
}

static void run(const char *name, uint64_t bytes, bench_effort effort,
                void (*step)(void *, unsigned), bool (*check)(void *, unsigned)) {
  size_t ranks = (size_t)bench_job.size;
  buffers data = {bench_blocks_new(bytes, step == alltoall ? ranks : 1),
                  bench_blocks_new(bytes, ranks)};
  bench_blocks_fill(&data.out, bench_job.rank);
  for (size_t i = 0; step == allreduce && i < bytes / sizeof(double); i++)
    numbers(&data.out, 0)[i] = (bench_job.rank + 1.0) * (double)(i + 1);
  bench_trial trial = {.name = name,
                       .bytes = bytes,
                       .team = MPI_COMM_WORLD,
                       .variants = BENCH_WAYS,
                       .variant_names = bench_way_names,
                       .operations = step == bcast ? bench_job.size : 1,
                       .state = &data,
                       .reset = reset,
                       .step = step,
                       .check = check};
  bench_report(bench_trial_run(&trial, effort));
  bench_blocks_free(&data.out);
  bench_blocks_free(&data.in);
}

void bench_allreduce(const char *name, uint64_t bytes, bench_effort effort) {
  uint64_t whole_numbers = (bytes + sizeof(double) - 1) / sizeof(double);
  run(name, whole_numbers * sizeof(double), effort, allreduce, check_sum);
}

void bench_bcast(const char *name, uint64_t bytes, bench_effort effort) {
  run(name, bytes, effort, bcast, check_gathered);
}

void bench_allgather(const char *name, uint64_t bytes, bench_effort effort) {
  run(name, bytes, effort, allgather, check_gathered);
}

void bench_alltoall(const char *name, uint64_t bytes, bench_effort effort) {
  run(name, bytes, effort, alltoall, check_transposed);
}
