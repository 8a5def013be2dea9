// Which receive gets which message: order, wildcards, probes and communicators.
#include "p2p/suite.h"

// Sends that are in flight together.
struct burst {
  int count;
  MPI_Request requests[256];
  char *buffers[256];
};

static void burst_send(struct burst *burst, int bytes, uint64_t seed, int to, int tag,
                       MPI_Comm comm) {
  int i = burst->count++;
  burst->buffers[i] = outgoing(bytes, seed);
  CHECK_MPI(MPI_Isend(burst->buffers[i], bytes, MPI_BYTE, to, tag, comm, &burst->requests[i]));
}

static void burst_finish(struct burst *burst) {
  CHECK_MPI(MPI_Waitall(burst->count, burst->requests, MPI_STATUSES_IGNORE));
  while (burst->count > 0)
    free(burst->buffers[--burst->count]);
}

static void short_messages_do_not_overtake(void) {
  static const int sizes[] = {LARGE, 8, 65000, 8, MEDIUM, 0, 4500, LARGE, 1, 130000, 2};
  struct burst burst = {0};
  for (int round = 0; round < 4; round++) {
    for (size_t i = 0; i < TEST_LENGTH(sizes); i++) {
      if (test_rank == 0)
        burst_send(&burst, sizes[i], i, 1, 3, WORLD);
      if (test_rank != 1)
        continue;
      char *buffer = incoming(LARGE);
      MPI_Status status;
      CHECK_MPI(MPI_Recv(buffer, LARGE, MPI_BYTE, round & 1 ? MPI_ANY_SOURCE : 0,
                         round & 2 ? MPI_ANY_TAG : 3, WORLD, &status));
      CHECK_STATUS(status, 0, 3, sizes[i]);
      CHECK_ARRIVED(buffer, sizes[i], i);
    }
    burst_finish(&burst);
  }
}

// Whatever wildcards they use, the receive that was posted first wins.
static void receives_match_in_posting_order(void) {
  struct test_random random = test_random_start(1);
  enum { COUNT = 24 };
  if (test_rank == 0) {
    struct burst burst = {0};
    await_token(1);
    for (int i = 0; i < COUNT; i++)
      burst_send(&burst, size_classes[i % SIZE_CLASSES], i, 1, 9, WORLD);
    burst_finish(&burst);
  } else if (test_rank == 1) {
    MPI_Request requests[COUNT];
    char *buffers[COUNT];
    for (int i = 0; i < COUNT; i++) {
      size_t wild = test_random_below(&random, 4);
      CHECK_MPI(MPI_Irecv(buffers[i] = incoming(LARGE), LARGE, MPI_BYTE,
                          wild & 1 ? MPI_ANY_SOURCE : 0, wild & 2 ? MPI_ANY_TAG : 9, WORLD,
                          &requests[i]));
    }
    send_token(0);
    for (int i = COUNT - 1; i >= 0; i--) {
      CHECK_MPI(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
      CHECK_ARRIVED(buffers[i], size_classes[i % SIZE_CLASSES], i);
    }
  }
}

enum { STORM_MESSAGES = 60, STORM_TAGS = 4 };

struct letter {
  int tag, bytes;
  bool taken;
};

static void write_letters(struct letter *letters, int from, int to) {
  static const int bounds[] = {1, 64, 5000, 5000, 140000, LARGE};
  struct test_random random = test_random_start(1000 * from + to);
  for (int i = 0; i < STORM_MESSAGES; i++) {
    letters[i].tag = (int)test_random_below(&random, STORM_TAGS);
    size_t bound = bounds[test_random_below(&random, TEST_LENGTH(bounds))];
    letters[i].bytes = (int)test_random_below(&random, bound);
  }
}

static void receive_somehow(size_t how, char *buffer, int source, int tag, MPI_Status *status) {
  MPI_Message message = MPI_MESSAGE_NULL;
  if (how == 0) {
    CHECK_MPI(MPI_Mprobe(source, tag, WORLD, &message, status));
    CHECK_MPI(MPI_Mrecv(buffer, LARGE, MPI_BYTE, &message, status));
    return;
  }
  if (how == 1) {
    CHECK_MPI(MPI_Probe(source, tag, WORLD, status));
    source = status->MPI_SOURCE;
    tag = status->MPI_TAG;
  }
  CHECK_MPI(MPI_Recv(buffer, LARGE, MPI_BYTE, source, tag, WORLD, status));
}

// Everyone sends to everyone. Each receive must get its source's earliest message that it matches.
static void random_storm(void) {
  int total = test_size * STORM_MESSAGES;
  struct burst *bursts = test_alloc(test_size * sizeof *bursts);
  struct letter *inbox = test_alloc(total * sizeof *inbox), outbox[STORM_MESSAGES];
  for (int peer = 0; peer < test_size; peer++) {
    write_letters(&inbox[peer * STORM_MESSAGES], peer, test_rank);
    write_letters(outbox, test_rank, peer);
    for (int i = 0; i < STORM_MESSAGES; i++)
      burst_send(&bursts[peer], outbox[i].bytes, test_rank * STORM_MESSAGES + i, peer,
                 outbox[i].tag, WORLD);
  }
  struct test_random random = test_random_start(test_rank + 77);
  for (int left = total; left > 0; left--) {
    int at = (int)test_random_below(&random, total);
    while (inbox[at].taken)
      at = (at + 1) % total;
    int source = test_random_below(&random, 3) ? at / STORM_MESSAGES : MPI_ANY_SOURCE;
    int tag = test_random_below(&random, 3) ? inbox[at].tag : MPI_ANY_TAG;
    char *buffer = incoming(LARGE);
    MPI_Status status = poisoned_status();
    receive_somehow(test_random_below(&random, 4), buffer, source, tag, &status);
    CHECK(status.MPI_SOURCE >= 0 && status.MPI_SOURCE < test_size);
    at = status.MPI_SOURCE * STORM_MESSAGES;
    while (at < total && (inbox[at].taken || (tag != MPI_ANY_TAG && inbox[at].tag != tag)))
      at++;
    CHECK(at < total && (source == MPI_ANY_SOURCE || source == status.MPI_SOURCE));
    CHECK_STATUS(status, at / STORM_MESSAGES, inbox[at].tag, inbox[at].bytes);
    CHECK_ARRIVED(buffer, inbox[at].bytes, at);
    inbox[at].taken = true;
  }
  for (int peer = 0; peer < test_size; peer++)
    burst_finish(&bursts[peer]);
  free(bursts);
  free(inbox);
}

static void largest_tag(void) {
  int *bound = NULL, found = false;
  CHECK_MPI(MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found));
  CHECK(found);
  FOR_EACH_SIZE (bytes) {
    if (test_rank == 0)
      send_message(bytes, 1, *bound, WORLD);
    if (test_rank == 1)
      receive_message(bytes, 0, *bound, WORLD);
  }
}

static void null_process(void) {
  char *buffer = incoming(8);
  int flag = false;
  MPI_Request request;
  MPI_Message message;
  MPI_Status statuses[9];
  for (size_t i = 0; i < TEST_LENGTH(statuses); i++)
    statuses[i] = poisoned_status();
  CHECK_MPI(MPI_Send(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 1, WORLD));
  CHECK_MPI(MPI_Ssend(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 1, WORLD));
  CHECK_MPI(MPI_Bsend(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 1, WORLD));
  CHECK_MPI(MPI_Issend(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 1, WORLD, &request));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK_MPI(MPI_Recv(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 1, WORLD, &statuses[0]));
  CHECK_MPI(MPI_Irecv(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 1, WORLD, &request));
  CHECK_MPI(MPI_Wait(&request, &statuses[1]));
  CHECK_MPI(MPI_Probe(MPI_PROC_NULL, 1, WORLD, &statuses[2]));
  CHECK_MPI(MPI_Iprobe(MPI_PROC_NULL, 1, WORLD, &flag, &statuses[3]));
  CHECK(flag);
  CHECK_MPI(MPI_Mprobe(MPI_PROC_NULL, 1, WORLD, &message, &statuses[4]));
  CHECK(message == MPI_MESSAGE_NO_PROC);
  CHECK_MPI(MPI_Mrecv(buffer, 8, MPI_BYTE, &message, &statuses[5]));
  CHECK(message == MPI_MESSAGE_NULL);
  CHECK_MPI(MPI_Improbe(MPI_PROC_NULL, 1, WORLD, &flag, &message, MPI_STATUS_IGNORE));
  CHECK(flag && message == MPI_MESSAGE_NO_PROC);
  CHECK_MPI(MPI_Imrecv(buffer, 8, MPI_BYTE, &message, &request));
  CHECK_MPI(MPI_Wait(&request, &statuses[6]));
  CHECK_MPI(MPI_Sendrecv_replace(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 1, MPI_PROC_NULL, 1, WORLD,
                                 &statuses[7]));
  CHECK_MPI(MPI_Recv_init(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 1, WORLD, &request));
  CHECK_MPI(MPI_Start(&request));
  CHECK_MPI(MPI_Wait(&request, &statuses[8]));
  CHECK_MPI(MPI_Request_free(&request));
  for (size_t i = 0; i < TEST_LENGTH(statuses); i++)
    CHECK_STATUS(statuses[i], MPI_PROC_NULL, MPI_ANY_TAG, 0);
  CHECK_ARRIVED(buffer, 0, 0);
}

static void shift_with_open_ends(void) {
  int to = test_rank + 1 < test_size ? test_rank + 1 : MPI_PROC_NULL;
  int from = test_rank > 0 ? test_rank - 1 : MPI_PROC_NULL;
  FOR_EACH_SIZE (bytes) {
    char *buffer = outgoing(bytes, test_rank);
    CHECK_MPI(
        MPI_Sendrecv_replace(buffer, bytes, MPI_BYTE, to, 0, from, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK_FILLED(buffer, bytes, test_rank > 0 ? from : 0);
    free(buffer);
  }
}

static void probes_report_without_taking(void) {
  FOR_EACH_SIZE (bytes) {
    if (test_rank == 0) {
      await_token(1);
      send_message(bytes, 1, 6, WORLD);
    } else if (test_rank == 1) {
      MPI_Status status = poisoned_status();
      int found = true;
      CHECK_MPI(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &status));
      CHECK(!found);
      send_token(0);
      while (!found)
        CHECK_MPI(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &status));
      CHECK_STATUS(status, 0, 6, bytes);
      CHECK_MPI(MPI_Iprobe(0, 7, WORLD, &found, MPI_STATUS_IGNORE));
      CHECK(!found);
      CHECK_MPI(MPI_Iprobe(0, 6, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE));
      CHECK(!found);
      status = poisoned_status();
      CHECK_MPI(MPI_Probe(0, MPI_ANY_TAG, WORLD, &status));
      CHECK_STATUS(status, 0, 6, bytes);
      receive_message(bytes, 0, 6, WORLD);
    }
  }
}

static void matched_probes_take(void) {
  FOR_EACH_SIZE (bytes) {
    struct burst burst = {0};
    for (int i = 0; i < 3 && test_rank == 0; i++)
      burst_send(&burst, bytes - i, i, 1, 2, WORLD);
    burst_finish(&burst);
    if (test_rank != 1)
      continue;
    MPI_Message messages[2];
    MPI_Request request;
    MPI_Status status = poisoned_status();
    char *buffers[] = {incoming(bytes), incoming(bytes), incoming(bytes)};
    CHECK_MPI(MPI_Mprobe(MPI_ANY_SOURCE, 2, WORLD, &messages[0], &status));
    CHECK_STATUS(status, 0, 2, bytes);
    for (int found = false; !found;)
      CHECK_MPI(MPI_Improbe(0, MPI_ANY_TAG, WORLD, &found, &messages[1], &status));
    CHECK_STATUS(status, 0, 2, bytes - 1);
    CHECK_MPI(MPI_Recv(buffers[2], bytes, MPI_BYTE, 0, 2, WORLD, MPI_STATUS_IGNORE));
    messages[1] = MPI_Message_f2c(MPI_Message_c2f(messages[1]));
    CHECK_MPI(MPI_Imrecv(buffers[1], bytes, MPI_BYTE, &messages[1], &request));
    CHECK_MPI(MPI_Mrecv(buffers[0], bytes, MPI_BYTE, &messages[0], &status));
    CHECK_STATUS(status, 0, 2, bytes);
    CHECK_MPI(MPI_Wait(&request, &status));
    CHECK_STATUS(status, 0, 2, bytes - 1);
    CHECK(messages[0] == MPI_MESSAGE_NULL && messages[1] == MPI_MESSAGE_NULL);
    for (int i = 0; i < 3; i++)
      CHECK_ARRIVED(buffers[i], bytes - i, i);
  }
}

static void wildcards_miss_collectives(void) {
  MPI_Request request;
  MPI_Comm copy;
  int value = test_rank, sum = 0, cancelled = false;
  MPI_Status status;
  CHECK_MPI(MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request));
  CHECK_MPI(MPI_Allreduce(&test_size, &sum, 1, MPI_INT, MPI_SUM, WORLD));
  CHECK_EQ(sum, test_size * test_size);
  CHECK_MPI(MPI_Comm_dup(WORLD, &copy));
  CHECK_MPI(MPI_Comm_free(&copy));
  CHECK_MPI(MPI_Cancel(&request));
  CHECK_MPI(MPI_Wait(&request, &status));
  CHECK_MPI(MPI_Test_cancelled(&status, &cancelled));
  CHECK(cancelled);
}

// Returns how many communicators it made, each with every rank of the world.
static int construct(MPI_Comm *comms) {
  int count = 0, one = 1, reversed[][3] = {{test_size - 1, 0, -1}},
      *none = test_alloc(sizeof(int) * test_size);
  MPI_Group world, group;
  MPI_Request request;
  CHECK_MPI(MPI_Comm_group(WORLD, &world));
  CHECK_MPI(MPI_Group_range_incl(world, 1, reversed, &group));
  CHECK_MPI(MPI_Comm_dup(WORLD, &comms[count++]));
  CHECK_MPI(MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &comms[count++]));
  CHECK_MPI(MPI_Comm_idup(WORLD, &comms[count++], &request));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK_MPI(MPI_Comm_split(WORLD, 0, (test_rank + 1) % test_size, &comms[count++]));
  CHECK_MPI(MPI_Comm_create(WORLD, group, &comms[count++]));
  CHECK_MPI(MPI_Comm_create_group(WORLD, group, 5, &comms[count++]));
  CHECK_MPI(MPI_Cart_create(WORLD, 1, &test_size, &one, true, &comms[count++]));
  CHECK_MPI(MPI_Cart_sub(comms[count - 1], &one, &comms[count]));
  count++;
  CHECK_MPI(MPI_Graph_create(WORLD, test_size, none, none, false, &comms[count++]));
  CHECK_MPI(MPI_Dist_graph_create(WORLD, 0, none, none, none, none, MPI_INFO_NULL, false,
                                  &comms[count++]));
  CHECK_MPI(MPI_Dist_graph_create_adjacent(WORLD, 0, none, none, 0, none, none, MPI_INFO_NULL,
                                           false, &comms[count++]));
  CHECK_MPI(MPI_Group_free(&world));
  CHECK_MPI(MPI_Group_free(&group));
  free(none);
  return count;
}

// Equal tags on every kind of communicator, received in reverse with wildcards.
static void communicators_are_separate(void) {
  MPI_Comm comms[16];
  struct burst burst = {0};
  int count = construct(comms), rank = 0;
  for (int i = 0; i < count; i++) {
    CHECK_MPI(MPI_Comm_rank(comms[i], &rank));
    burst_send(&burst, size_classes[i % SIZE_CLASSES], i, (rank + 1) % test_size, 0, comms[i]);
  }
  for (int i = count - 1; i >= 0; i--) {
    char *buffer = incoming(LARGE);
    MPI_Status status;
    CHECK_MPI(MPI_Comm_rank(comms[i], &rank));
    CHECK_MPI(MPI_Recv(buffer, LARGE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], &status));
    CHECK_STATUS(status, (rank + test_size - 1) % test_size, 0, size_classes[i % SIZE_CLASSES]);
    CHECK_ARRIVED(buffer, size_classes[i % SIZE_CLASSES], i);
  }
  burst_finish(&burst);
  for (int i = 0; i < count; i++)
    CHECK_MPI(MPI_Comm_free(&comms[i]));
}

const struct test_case matching_cases[] = {
    TEST_CASE_ON(2, short_messages_do_not_overtake),
    TEST_CASE_ON(2, receives_match_in_posting_order),
    TEST_CASE(random_storm),
    TEST_CASE_ON(2, largest_tag),
    TEST_CASE(null_process),
    TEST_CASE(shift_with_open_ends),
    TEST_CASE_ON(2, probes_report_without_taking),
    TEST_CASE_ON(2, matched_probes_take),
    TEST_CASE(wildcards_miss_collectives),
    TEST_CASE(communicators_are_separate),
    {0},
};
