// MPI_THREAD_MULTIPLE.
#include "p2p/suite.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 12 };

static struct worker {
  pthread_t thread;
  int index;
  void (*body)(int index);
} workers[THREADS];

static void *work(void *worker) {
  ((struct worker *)worker)->body(((struct worker *)worker)->index);
  return NULL;
}

static void in_threads(void (*body)(int index)) {
  for (int i = 0; i < THREADS; i++) {
    workers[i].index = i;
    workers[i].body = body;
    CHECK_EQ(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++)
    CHECK_EQ(pthread_join(workers[i].thread, NULL), 0);
}

static void ping_pong(int index) {
  for (int round = 0; round < ROUNDS && test_rank < 2; round++) {
    int bytes = size_classes[(round + index) % SIZE_CLASSES] + round;
    (test_rank == index % 2 ? send_message : receive_message)(bytes, !test_rank, index, WORLD);
    (test_rank == index % 2 ? receive_message : send_message)(bytes, !test_rank, index, WORLD);
  }
}

static void threads_share_a_peer(void) {
  in_threads(ping_pong);
}

static void talk_to_own_rank(int index) {
  FOR_EACH_SIZE (bytes)
    (index % 2 ? send_message : receive_message)(bytes, test_rank, index / 2, WORLD);
}

static void threads_of_one_rank_block_on_each_other(void) {
  in_threads(talk_to_own_rank);
}

static atomic_int times_received[THREADS * ROUNDS];

static void compete(int index) {
  for (int round = 0; round < ROUNDS; round++) {
    if (test_rank == 0)
      send_message(size_classes[round % SIZE_CLASSES], 1, index * ROUNDS + round, WORLD);
    if (test_rank != 1)
      continue;
    MPI_Message message;
    MPI_Status status;
    int bytes = 0;
    CHECK_MPI(MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status));
    CHECK_MPI(MPI_Get_count(&status, MPI_BYTE, &bytes));
    char *buffer = incoming(bytes);
    CHECK_MPI(MPI_Mrecv(buffer, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE));
    CHECK_ARRIVED(buffer, bytes, status.MPI_TAG);
    times_received[status.MPI_TAG]++;
  }
}

static void each_message_goes_to_one_thread(void) {
  in_threads(compete);
  for (int tag = 0; tag < THREADS * ROUNDS && test_rank == 1; tag++)
    CHECK_EQ(times_received[tag], 1);
}

static MPI_Comm parents[THREADS];

static void construct_and_use(int index) {
  for (int round = 0; round < 2; round++) {
    MPI_Comm comm;
    int value = index;
    CHECK_MPI(MPI_Comm_split(parents[index], 0, -test_rank, &comm));
    CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm));
    CHECK_EQ(value, index * test_size);
    CHECK_MPI(MPI_Comm_free(&comm));
  }
}

static void threads_make_communicators_at_once(void) {
  for (int i = 0; i < THREADS; i++)
    CHECK_MPI(MPI_Comm_dup(WORLD, &parents[i]));
  in_threads(construct_and_use);
  for (int i = 0; i < THREADS; i++)
    CHECK_MPI(MPI_Comm_free(&parents[i]));
}

static MPI_Request handed_over[THREADS];

static void finish_handed_over(int index) {
  CHECK_MPI(MPI_Wait(&handed_over[index], MPI_STATUS_IGNORE));
}

static void another_thread_completes_the_request(void) {
  char *out = outgoing(LARGE, 1), *in[THREADS / 2];
  for (int i = 0; i < THREADS / 2; i++) {
    CHECK_MPI(MPI_Irecv(in[i] = incoming(LARGE), LARGE, MPI_BYTE, MPI_ANY_SOURCE, i, WORLD,
                        &handed_over[2 * i]));
    CHECK_MPI(MPI_Issend(out, LARGE, MPI_BYTE, (test_rank + 1) % test_size, i, WORLD,
                         &handed_over[2 * i + 1]));
  }
  in_threads(finish_handed_over);
  for (int i = 0; i < THREADS / 2; i++)
    CHECK_ARRIVED(in[i], LARGE, 1);
  free(out);
}

const struct test_case thread_cases[] = {
    TEST_CASE_ON(2, threads_share_a_peer),
    TEST_CASE(threads_of_one_rank_block_on_each_other),
    TEST_CASE_ON(2, each_message_goes_to_one_thread),
    TEST_CASE(threads_make_communicators_at_once),
    TEST_CASE(another_thread_completes_the_request),
    {0},
};
