/* The calls that the study measures, each with a constant size. Two ranks.
 *
 *   calls count   under callgrind: dumps rank 0's instructions for single calls
 *   calls time    prints the best time of each call in nanoseconds */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <valgrind/callgrind.h>

enum { LARGEST = 4 << 20, COUNT_ROUNDS = 12, TIME_ROUNDS = 7 };

static double out[LARGEST / sizeof(double)], in[LARGEST / sizeof(double)];
static int rank;

#define WORLD MPI_COMM_WORLD
#define DOUBLES(bytes) (bytes) / 8, MPI_DOUBLE

/* Rank 1 moves first in each, so that rank 0 can find its message waiting. */
#define SEND_RECV(bytes)                                                                           \
  static void send_recv_##bytes(void) {                                                            \
    if (rank == 1)                                                                                 \
      MPI_Send(out, DOUBLES(bytes), 0, 0, WORLD);                                                  \
    MPI_Recv(in, DOUBLES(bytes), 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);                           \
    if (rank == 0)                                                                                 \
      MPI_Send(out, DOUBLES(bytes), 1, 0, WORLD);                                                  \
  }
#define ISEND_IRECV(bytes)                                                                         \
  static void isend_irecv_##bytes(void) {                                                          \
    MPI_Request requests[2];                                                                       \
    MPI_Irecv(in, DOUBLES(bytes), 1 - rank, 0, WORLD, &requests[0]);                               \
    MPI_Isend(out, DOUBLES(bytes), 1 - rank, 0, WORLD, &requests[1]);                              \
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);                                                 \
  }
#define ALLREDUCE(bytes)                                                                           \
  static void allreduce_##bytes(void) {                                                            \
    MPI_Allreduce(out, in, DOUBLES(bytes), MPI_SUM, WORLD);                                        \
  }
#define BCAST(bytes)                                                                               \
  static void bcast_##bytes(void) {                                                                \
    MPI_Bcast(in, DOUBLES(bytes), 1, WORLD);                                                       \
    MPI_Bcast(in, DOUBLES(bytes), 0, WORLD);                                                       \
  }
#define REDUCE(bytes)                                                                              \
  static void reduce_##bytes(void) {                                                               \
    MPI_Reduce(out, in, DOUBLES(bytes), MPI_SUM, 0, WORLD);                                        \
    MPI_Reduce(out, in, DOUBLES(bytes), MPI_SUM, 1, WORLD);                                        \
  }

// clang-format off
#define CASES(X)                                                                                   \
  X(SEND_RECV, send_recv, 8) X(SEND_RECV, send_recv, 64) X(SEND_RECV, send_recv, 512)              \
  X(SEND_RECV, send_recv, 4000) X(SEND_RECV, send_recv, 32768) X(SEND_RECV, send_recv, 262144)     \
  X(SEND_RECV, send_recv, 4194304) X(ISEND_IRECV, isend_irecv, 8) X(ALLREDUCE, allreduce, 8)       \
  X(ALLREDUCE, allreduce, 512) X(BCAST, bcast, 8) X(REDUCE, reduce, 8)
// clang-format on

#define DEFINE(body, name, bytes) body(bytes)
CASES(DEFINE)

typedef struct {
  const char *name;
  int bytes;
  void (*run)(void);
} study_case;

#define LIST(body, name, bytes) {#name, bytes, name##_##bytes},
static const study_case cases[] = {CASES(LIST)};

/* Lets the MPI library take in rank 1's message, so that the call under study need not poll. */
static void let_message_arrive(void) {
  for (int i = 0; i < 4; i++) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    for (int j = 0, found; j < 64; j++)
      /* secmpi-accept(pmpi-call): moves no data, and must not run secmpi's own progress */
      PMPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
  }
}

static void count(const study_case *one) {
  char label[64];
  snprintf(label, sizeof label, "%s %d", one->name, one->bytes);
  for (int round = 0; round < COUNT_ROUNDS; round++) {
    if (rank == 0)
      let_message_arrive();
    CALLGRIND_ZERO_STATS;
    one->run();
    CALLGRIND_DUMP_STATS_AT(label);
  }
}

static void time_case(const study_case *one) {
  int repeats = 4 + (4 << 20) / (one->bytes + 2048);
  double best = 0;
  for (int round = 0; round < TIME_ROUNDS; round++) {
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++)
      one->run();
    double each = (MPI_Wtime() - start) / repeats;
    if (!round || each < best)
      best = each;
  }
  if (rank == 0)
    printf("%s %d %.1f\n", one->name, one->bytes, best * 1e9);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  bool counting = argc > 1 && !strcmp(argv[1], "count");
  CALLGRIND_START_INSTRUMENTATION;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    if (!counting)
      time_case(&cases[i]);
    else if (cases[i].bytes <= 32768) /* larger ones wait for the peer, and so poll */
      count(&cases[i]);
  }
  CALLGRIND_STOP_INSTRUMENTATION;
  return MPI_Finalize();
}
