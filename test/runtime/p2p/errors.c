// Errors have MPI's classes, and go once to the handler of the communicator that they belong to.
#include "p2p/suite.h"

#include <limits.h>

static MPI_Comm comm, reported_on;
static int reports;

// Communicates, as a handler may.
static void count_report(MPI_Comm *where, int *code, ...) {
  int value = *code;
  CHECK_MPI(MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  reported_on = *where;
  reports++;
}

static void watch(MPI_Comm watched) {
  MPI_Errhandler handler;
  CHECK_MPI(MPI_Comm_create_errhandler(count_report, &handler));
  CHECK_MPI(MPI_Comm_set_errhandler(watched, handler));
  CHECK_MPI(MPI_Errhandler_free(&handler));
}

// The world keeps its fatal handler, so a report that goes astray ends the job.
static void begin(void) {
  CHECK_MPI(MPI_Comm_dup(WORLD, &comm));
  watch(comm);
}

static void end(void) {
  CHECK_MPI(MPI_Comm_free(&comm));
}

#define CHECK_REPORTED(call, class)                                                                \
  (reports = 0, CHECK_CLASS(call, class), CHECK_EQ(reports, 1), CHECK(reported_on == comm))

static void bad_send_arguments(void) {
  typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
  typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
  request_send *starts[] = {MPI_Isend,     MPI_Ibsend,     MPI_Issend,     MPI_Irsend,
                            MPI_Send_init, MPI_Bsend_init, MPI_Ssend_init, MPI_Rsend_init};
  blocking_send *sends[] = {MPI_Send, MPI_Bsend, MPI_Ssend, MPI_Rsend};
  MPI_Datatype uncommitted;
  MPI_Request request;
  int x[2] = {0};
  begin();
  CHECK_MPI(MPI_Type_contiguous(2, MPI_INT, &uncommitted));
  for (size_t i = 0; i < TEST_LENGTH(sends); i++) {
    CHECK_REPORTED(sends[i](x, -1, MPI_INT, 0, 0, comm), MPI_ERR_COUNT);
    CHECK_REPORTED(sends[i](x, 1, MPI_DATATYPE_NULL, 0, 0, comm), MPI_ERR_TYPE);
    CHECK_REPORTED(sends[i](x, 1, uncommitted, 0, 0, comm), MPI_ERR_TYPE);
    CHECK_REPORTED(sends[i](x, 1, MPI_INT, test_size, 0, comm), MPI_ERR_RANK);
    CHECK_REPORTED(sends[i](x, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm), MPI_ERR_RANK);
    CHECK_REPORTED(sends[i](x, 1, MPI_INT, 0, MPI_ANY_TAG, comm), MPI_ERR_TAG);
    CHECK_REPORTED(sends[i](NULL, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER);
  }
  for (size_t i = 0; i < TEST_LENGTH(starts); i++) {
    CHECK_REPORTED(starts[i](x, -1, MPI_INT, 0, 0, comm, &request), MPI_ERR_COUNT);
    CHECK_REPORTED(starts[i](x, 1, MPI_DATATYPE_NULL, 0, 0, comm, &request), MPI_ERR_TYPE);
    CHECK_REPORTED(starts[i](x, 1, MPI_INT, INT_MIN, 0, comm, &request), MPI_ERR_RANK);
    CHECK_REPORTED(starts[i](x, 1, MPI_INT, 0, -7, comm, &request), MPI_ERR_TAG);
  }
  CHECK_REPORTED(MPI_Isend(x, 1, MPI_INT, 0, 0, comm, NULL), MPI_ERR_REQUEST);
  CHECK_MPI(MPI_Type_free(&uncommitted));
  end();
}

static void bad_receive_arguments(void) {
  MPI_Request request;
  MPI_Message message;
  MPI_Status status;
  int x = 0, y = 0;
  begin();
  CHECK_REPORTED(MPI_Recv(&x, -1, MPI_INT, 0, 0, comm, &status), MPI_ERR_COUNT);
  CHECK_REPORTED(MPI_Recv(&x, 1, MPI_DATATYPE_NULL, 0, 0, comm, &status), MPI_ERR_TYPE);
  CHECK_REPORTED(MPI_Recv(&x, 1, MPI_INT, test_size, 0, comm, &status), MPI_ERR_RANK);
  CHECK_REPORTED(MPI_Recv(&x, 1, MPI_INT, 0, -7, comm, &status), MPI_ERR_TAG);
  CHECK_REPORTED(MPI_Recv(NULL, 1, MPI_INT, 0, 0, comm, &status), MPI_ERR_BUFFER);
  CHECK_REPORTED(MPI_Irecv(&x, 1, MPI_INT, -77, 0, comm, &request), MPI_ERR_RANK);
  CHECK_REPORTED(MPI_Recv_init(&x, -1, MPI_INT, 0, 0, comm, &request), MPI_ERR_COUNT);
  CHECK_REPORTED(MPI_Probe(test_size, 0, comm, &status), MPI_ERR_RANK);
  CHECK_REPORTED(MPI_Iprobe(0, -7, comm, &x, &status), MPI_ERR_TAG);
  CHECK_REPORTED(MPI_Mprobe(test_size, 0, comm, &message, &status), MPI_ERR_RANK);
  CHECK_REPORTED(MPI_Improbe(0, -7, comm, &x, &message, &status), MPI_ERR_TAG);
  CHECK_REPORTED(MPI_Sendrecv_replace(&x, 1, MPI_INT, 0, 0, test_size, 0, comm, &status),
                 MPI_ERR_RANK);

  // The good half of a failed exchange must not have started.
  CHECK_REPORTED(
      MPI_Sendrecv(&x, 1, MPI_INT, test_rank, 0, &y, -1, MPI_INT, test_rank, 0, comm, &status),
      MPI_ERR_COUNT);
  CHECK_REPORTED(
      MPI_Sendrecv(&x, 1, MPI_INT, test_rank, -7, &y, 1, MPI_INT, test_rank, 0, comm, &status),
      MPI_ERR_TAG);
  x = 5;
  CHECK_MPI(
      MPI_Sendrecv(&x, 1, MPI_INT, test_rank, 0, &y, 1, MPI_INT, test_rank, 0, comm, &status));
  CHECK_EQ(y, 5);
  end();
}

static void errors_without_a_communicator(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  int x = 0;
  CHECK_MPI(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
  CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
  CHECK_CLASS(MPI_Send(&x, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM);
  CHECK_CLASS(MPI_Irecv(&x, 1, MPI_INT, 0, 0, MPI_COMM_NULL, &request), MPI_ERR_COMM);
  CHECK_CLASS(MPI_Cancel(&request), MPI_ERR_REQUEST);
  CHECK_CLASS(MPI_Request_free(&request), MPI_ERR_REQUEST);
  CHECK_CLASS(MPI_Start(&request), MPI_ERR_REQUEST);
  CHECK_CLASS(MPI_Wait(NULL, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
  CHECK(MPI_Test(&request, NULL, MPI_STATUS_IGNORE) != MPI_SUCCESS);
  CHECK(MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
  CHECK(MPI_Waitany(1, &request, NULL, MPI_STATUS_IGNORE) != MPI_SUCCESS);
  CHECK_MPI(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL));
  CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL));
}

static void buffered_send_without_room(void) {
  char *buffer = outgoing(LARGE, 0);
  begin();
  CHECK_REPORTED(MPI_Bsend(buffer, LARGE, MPI_BYTE, (test_rank + 1) % test_size, 0, comm),
                 MPI_ERR_BUFFER);
  attach_buffer(1, LARGE / 2);
  CHECK_REPORTED(MPI_Bsend(buffer, LARGE, MPI_BYTE, (test_rank + 1) % test_size, 0, comm),
                 MPI_ERR_BUFFER);
  detach_buffer();
  free(buffer);
  end();
}

enum how { RECV, WAIT, TEST, WAITANY, MRECV, WAYS };

static int receive_by(enum how how, char *buffer, int capacity, MPI_Status *status) {
  MPI_Request request;
  MPI_Message message;
  int code = MPI_SUCCESS, done = false;
  if (how == RECV)
    return MPI_Recv(buffer, capacity, MPI_BYTE, 0, 1, comm, status);
  if (how == MRECV) {
    CHECK_MPI(MPI_Mprobe(0, 1, comm, &message, MPI_STATUS_IGNORE));
    return MPI_Mrecv(buffer, capacity, MPI_BYTE, &message, status);
  }
  CHECK_MPI(MPI_Irecv(buffer, capacity, MPI_BYTE, 0, 1, comm, &request));
  while (how == TEST && !done && code == MPI_SUCCESS)
    code = MPI_Test(&request, &done, status);
  if (how != TEST)
    code = how == WAIT ? MPI_Wait(&request, status) : MPI_Waitany(1, &request, &done, status);
  return code;
}

// The sender is not told, nothing is written past the buffer, and later messages are unharmed.
static void truncation(void) {
  begin();
  for (enum how how = 0; how < WAYS; how++)
    FOR_EACH_SIZE (bytes) {
      int capacity = how == TEST ? 1 : how == WAIT ? bytes - 1 : bytes / 2;
      if (test_rank == 0) {
        send_message(bytes, 1, 1, comm);
        send_message(bytes, 1, 1, comm);
      } else if (test_rank == 1) {
        char *buffer = incoming(bytes);
        MPI_Status status = poisoned_status();
        CHECK_REPORTED(receive_by(how, buffer, capacity, &status), MPI_ERR_TRUNCATE);
        CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 1);
        CHECK_ARRIVED(buffer, capacity, 1);
        receive_message(bytes, 0, 1, comm);
      }
    }
  end();
}

static void errors_in_statuses(void) {
  begin();
  CHECK_MPI(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
  for (int call = 0; call < 4; call++) {
    for (int tag = 0; tag < 2 && test_rank == 0; tag++)
      send_message(SMALL, 1, tag, comm);
    if (test_rank != 1)
      continue;
    char buffers[2][SMALL];
    MPI_Request requests[2];
    MPI_Status statuses[] = {poisoned_status(), poisoned_status()};
    int indices[2], count = 0;
    for (int tag = 0; tag < 2; tag++) {
      CHECK_MPI(MPI_Probe(0, tag, comm, MPI_STATUS_IGNORE));
      CHECK_MPI(MPI_Irecv(buffers[tag], SMALL - tag, MPI_BYTE, 0, tag, comm, &requests[tag]));
    }
    CHECK_CLASS(call == 0   ? MPI_Waitall(2, requests, statuses)
                : call == 1 ? MPI_Testall(2, requests, &count, statuses)
                : call == 2 ? MPI_Waitsome(2, requests, &count, indices, statuses)
                            : MPI_Testsome(2, requests, &count, indices, statuses),
                MPI_ERR_IN_STATUS);
    CHECK_MPI(statuses[0].MPI_ERROR);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    CHECK(requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL);
  }
  end();
}

const struct test_case error_cases[] = {
    TEST_CASE(bad_send_arguments),
    TEST_CASE(bad_receive_arguments),
    TEST_CASE(errors_without_a_communicator),
    TEST_CASE(buffered_send_without_room),
    TEST_CASE_ON(2, truncation),
    TEST_CASE_ON(2, errors_in_statuses),
    {0},
};
