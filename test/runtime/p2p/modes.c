// The four send modes in their three forms, and the combined calls.
#include "p2p/suite.h"

enum mode { STANDARD, BUFFERED, SYNCHRONOUS, READY, MODES };
enum form { BLOCKING, NON_BLOCKING, PERSISTENT, FORMS };

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

// The sizes at which a message starts to travel in another way.
static const int edges[] = {4000, 65440, 128 << 10};

// Spoils the data as soon as MPI allows.
static void send_as(enum mode mode, enum form form, int bytes, int to, int tag) {
  blocking_send *blocking[] = {MPI_Send, MPI_Bsend, MPI_Ssend, MPI_Rsend};
  request_send *non_blocking[] = {MPI_Isend, MPI_Ibsend, MPI_Issend, MPI_Irsend};
  request_send *persistent[] = {MPI_Send_init, MPI_Bsend_init, MPI_Ssend_init, MPI_Rsend_init};
  char *buffer = outgoing(bytes, tag);
  MPI_Request request = MPI_REQUEST_NULL;
  if (form == BLOCKING)
    CHECK_MPI(blocking[mode](buffer, bytes, MPI_BYTE, to, tag, WORLD));
  else
    CHECK_MPI((form == PERSISTENT ? persistent : non_blocking)[mode](buffer, bytes, MPI_BYTE, to,
                                                                     tag, WORLD, &request));
  if (form == PERSISTENT)
    CHECK_MPI(MPI_Start(&request));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  explicit_bzero(buffer, bytes);
  if (form == PERSISTENT)
    CHECK_MPI(MPI_Request_free(&request));
  CHECK(request == MPI_REQUEST_NULL);
  free(buffer);
}

static void receive_posted(enum mode mode, enum form form, int bytes, int from, int to) {
  int tag = (int)(mode * FORMS + form), capacity = bytes + 1000;
  char *buffer = NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status = poisoned_status();
  if (test_rank == to) {
    buffer = incoming(capacity);
    CHECK_MPI(MPI_Irecv(buffer, capacity, MPI_BYTE, from, tag, WORLD, &request));
    if (from != to)
      send_token(from);
  }
  if (test_rank == from) {
    if (from != to)
      await_token(to);
    send_as(mode, form, bytes, to, tag);
  }
  if (buffer) {
    CHECK_MPI(MPI_Wait(&request, &status));
    CHECK_STATUS(status, from, tag, bytes);
    CHECK_ARRIVED(buffer, bytes, tag);
  }
}

static void every_mode(int from, int to) {
  attach_buffer(3 * FORMS, LARGE);
  for (enum mode mode = 0; mode < MODES; mode++)
    for (enum form form = 0; form < FORMS; form++) {
      receive_posted(mode, form, 0, from, to);
      FOR_EACH_SIZE (bytes)
        receive_posted(mode, form, bytes, from, to);
    }
  detach_buffer();
}

static void modes_receive_first(void) {
  every_mode(0, 1);
}

static void modes_to_self(void) {
  every_mode(0, 0);
}

static void modes_send_first(void) {
  attach_buffer(3 * FORMS, LARGE);
  for (enum mode mode = 0; mode < READY; mode++)
    for (enum form form = 0; form < FORMS; form++)
      FOR_EACH_SIZE (bytes) {
        if (test_rank == 1)
          send_as(mode, form, bytes, 0, bytes % 1000);
        if (test_rank == 0) {
          CHECK_MPI(MPI_Probe(1, bytes % 1000, WORLD, MPI_STATUS_IGNORE));
          receive_message(bytes, 1, bytes % 1000, WORLD);
        }
      }
  detach_buffer();
}

static void stream(int bytes) {
  if (test_rank == 0)
    send_message(bytes, 1, bytes % 997, WORLD);
  if (test_rank == 1)
    receive_message(bytes, 0, bytes % 997, WORLD);
}

static void sizes_around_every_edge(void) {
  for (int bytes = 0; bytes <= 300; bytes++)
    stream(bytes);
  for (size_t i = 0; i < TEST_LENGTH(edges); i++)
    for (int bytes = edges[i] - 2; bytes <= edges[i] + 2; bytes++) {
      stream(bytes);
      stream(2 * bytes);
    }
  for (int bytes = 512; bytes <= 4 << 20; bytes *= 2)
    for (int off = -1; off <= 1; off++)
      stream(bytes + off);
}

static void unaligned_buffers(void) {
  FOR_EACH_SIZE (bytes)
    for (int shift = 1; shift < 32 && test_rank < 2; shift += 6) {
      char *out = test_alloc(bytes + shift), *in = incoming(bytes + 32);
      test_fill(out + shift, bytes, shift);
      CHECK_MPI(MPI_Sendrecv(out + shift, bytes, MPI_BYTE, !test_rank, 0, in + 32 - shift, bytes,
                             MPI_BYTE, !test_rank, 0, WORLD, MPI_STATUS_IGNORE));
      CHECK_FILLED(in + 32 - shift, bytes, shift);
      CHECK_FILLED(out + shift, bytes, shift);
      CHECK(in[31 - shift] == in[0] && in[32 - shift + bytes] == in[0]);
      free(out);
      free(in);
    }
}

static void synchronous_send_waits_for_its_receive(void) {
  FOR_EACH_SIZE (bytes) {
    if (test_rank == 0) {
      MPI_Request request;
      char *buffer = outgoing(bytes, 1);
      CHECK_MPI(MPI_Issend(buffer, bytes, MPI_BYTE, 1, 1, WORLD, &request));
      await_token(1);
      check_stays_pending(&request);
      send_token(1);
      CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
      free(buffer);
    } else if (test_rank == 1) {
      CHECK_MPI(MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE)); // a probe is not a receive
      send_token(0);
      await_token(0);
      receive_message(bytes, 0, 1, WORLD);
    }
  }
}

static void buffered_send_needs_no_receive(void) {
  int next = (test_rank + 1) % test_size, previous = (test_rank + test_size - 1) % test_size;
  FOR_EACH_SIZE (bytes) {
    attach_buffer(FORMS, bytes);
    for (enum form form = 0; form < FORMS; form++)
      send_as(BUFFERED, form, bytes, next, (int)form);
    CHECK_MPI(MPI_Barrier(WORLD));
    for (int tag = FORMS - 1; tag >= 0; tag--)
      receive_message(bytes, previous, tag, WORLD);
    detach_buffer();
  }
}

static void buffer_space_is_reused(void) {
  if (test_rank == 0)
    attach_buffer(2, LARGE);
  for (int round = 0; round < 20; round++) {
    if (test_rank == 0) {
      send_as(BUFFERED, BLOCKING, LARGE, 1, round);
      await_token(1);
    } else if (test_rank == 1) {
      receive_message(LARGE, 0, round, WORLD);
      send_token(0);
    }
  }
  if (test_rank == 0)
    detach_buffer();
}

static void detach_waits_and_returns_the_buffer(void) {
  static char space[LARGE + MPI_BSEND_OVERHEAD];
  if (test_rank == 0) {
    void *buffer = NULL;
    int room = 0;
    CHECK_MPI(MPI_Buffer_attach(space, sizeof space));
    send_as(BUFFERED, BLOCKING, LARGE, 1, 4);
    send_token(1);
    CHECK_MPI(MPI_Buffer_detach(&buffer, &room));
    memset(space, 0, sizeof space);
    CHECK(buffer == space);
    CHECK_EQ(room, sizeof space);
  } else if (test_rank == 1) {
    await_token(0);
    receive_message(LARGE, 0, 4, WORLD);
  }
}

static void persistent_requests_read_at_each_start(void) {
  int next = (test_rank + 1) % test_size, previous = (test_rank + test_size - 1) % test_size;
  FOR_EACH_SIZE (bytes) {
    char *out = test_alloc(bytes), *in = incoming(bytes);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    CHECK_MPI(MPI_Recv_init(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, 7, WORLD, &requests[0]));
    CHECK_MPI(MPI_Send_init(out, bytes, MPI_BYTE, next, 7, WORLD, &requests[1]));
    for (int round = 0; round < 4; round++) {
      test_fill(out, bytes, round);
      CHECK_MPI(MPI_Startall(2, requests));
      CHECK_MPI(MPI_Waitall(2, requests, statuses));
      CHECK_STATUS(statuses[0], previous, 7, bytes);
      CHECK_FILLED(in, bytes, round);
    }
    CHECK_MPI(MPI_Request_free(&requests[0]));
    CHECK_MPI(MPI_Request_free(&requests[1]));
    CHECK_ARRIVED(in, bytes, 3);
    free(out);
  }
}

static void shift_by(int distance, int bytes) {
  int to = (test_rank + distance) % test_size;
  int from = (test_rank + test_size - distance) % test_size;
  char *out = outgoing(bytes, test_rank), *in = incoming(bytes);
  MPI_Status status = poisoned_status();
  CHECK_MPI(
      MPI_Sendrecv(out, bytes, MPI_BYTE, to, 1, in, bytes, MPI_BYTE, from, 1, WORLD, &status));
  CHECK_STATUS(status, from, 1, bytes);
  CHECK_FILLED(in, bytes, from);
  status = poisoned_status();
  CHECK_MPI(MPI_Sendrecv_replace(in, bytes, MPI_BYTE, from, 2, to, MPI_ANY_TAG, WORLD, &status));
  CHECK_STATUS(status, to, 2, bytes);
  CHECK_ARRIVED(in, bytes, test_rank);
  free(out);
}

static void sendrecv_and_replace(void) {
  for (int distance = 0; distance < 2; distance++) {
    shift_by(distance, 0);
    FOR_EACH_SIZE (bytes)
      shift_by(distance, bytes);
    shift_by(distance, 3 << 20);
  }
}

// More transfers than there can be staging buffers, in every direction, awaited in reverse.
static void many_large_messages_at_once(void) {
  enum { EACH = 24, BYTES = 400001 };
  int total = EACH * test_size;
  MPI_Request *requests = test_alloc(2 * total * sizeof *requests);
  char *out = outgoing(BYTES, test_rank), **in = test_alloc(total * sizeof *in);
  for (int i = 0; i < total; i++)
    CHECK_MPI(MPI_Isend(out, BYTES - i / test_size, MPI_BYTE, i % test_size, i / test_size, WORLD,
                        &requests[i]));
  for (int i = total - 1; i >= 0; i--)
    CHECK_MPI(MPI_Irecv(in[i] = incoming(BYTES), BYTES, MPI_BYTE, i % test_size, i / test_size,
                        WORLD, &requests[total + i]));
  for (int i = 2 * total - 1; i >= 0; i--)
    CHECK_MPI(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
  for (int i = 0; i < total; i++)
    CHECK_ARRIVED(in[i], BYTES - i / test_size, i % test_size);
  free(requests);
  free(out);
  free(in);
}

const struct test_case mode_cases[] = {
    TEST_CASE_ON(2, modes_receive_first),
    TEST_CASE_ON(2, modes_send_first),
    TEST_CASE(modes_to_self),
    TEST_CASE_ON(2, sizes_around_every_edge),
    TEST_CASE_ON(2, unaligned_buffers),
    TEST_CASE_ON(2, synchronous_send_waits_for_its_receive),
    TEST_CASE(buffered_send_needs_no_receive),
    TEST_CASE_ON(2, buffer_space_is_reused),
    TEST_CASE_ON(2, detach_waits_and_returns_the_buffer),
    TEST_CASE(persistent_requests_read_at_each_start),
    TEST_CASE(sendrecv_and_replace),
    TEST_CASE(many_large_messages_at_once),
    {0},
};
