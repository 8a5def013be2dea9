// The Wait and Test families, and the rest of a request's life.
#include "p2p/suite.h"

enum call { WAIT, TEST, WAITANY, TESTANY, WAITSOME, TESTSOME, WAITALL, TESTALL, CALLS };

// Null, inactive, generalized (which stays MPI's own), then a receive and a send of each size.
enum { NULL_AT, INACTIVE_AT, NATIVE_AT, RECEIVES_AT, SENDS_AT = RECEIVES_AT + SIZE_CLASSES };
enum { MIXED = SENDS_AT + SIZE_CLASSES, NATIVE_SOURCE = 41, NATIVE_TAG = 42, NATIVE_BYTES = 43 };

static int query_native(void *state, MPI_Status *status) {
  (void)state;
  status->MPI_SOURCE = NATIVE_SOURCE;
  status->MPI_TAG = NATIVE_TAG;
  CHECK_MPI(MPI_Status_set_cancelled(status, false));
  return MPI_Status_set_elements(status, MPI_BYTE, NATIVE_BYTES);
}

// Communicates, as a callback may.
static int free_native(void *frees) {
  int value = 1;
  CHECK_MPI(MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  *(int *)frees += value;
  return MPI_SUCCESS;
}

static int cancel_native(void *state, int complete) {
  (void)state;
  (void)complete;
  return MPI_SUCCESS;
}

static MPI_Request inactive_request(void) {
  MPI_Request request;
  CHECK_MPI(MPI_Recv_init(NULL, 0, MPI_BYTE, 0, 99, WORLD, &request));
  return request;
}

// Makes one call. Returns how many requests it reported, or MPI_UNDEFINED if none was active.
static int complete_some(enum call call, MPI_Request *requests, int *indices,
                         MPI_Status *statuses) {
  MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses;
  int count = 0, done = true;
  switch (call) {
  case WAITANY:
    CHECK_MPI(MPI_Waitany(MIXED, requests, indices, status));
    return indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
  case TESTANY:
    CHECK_MPI(MPI_Testany(MIXED, requests, indices, &done, status));
    CHECK(done || indices[0] == MPI_UNDEFINED);
    return done && indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : done;
  case WAITSOME:
    CHECK_MPI(MPI_Waitsome(MIXED, requests, &count, indices, statuses));
    CHECK(count != 0);
    return count;
  default:
    CHECK_MPI(MPI_Testsome(MIXED, requests, &count, indices, statuses));
    return count;
  }
}

static void complete_each(enum call call, MPI_Request *requests, MPI_Status *statuses) {
  for (int i = 0; i < MIXED; i++) {
    MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i];
    for (int done = call == WAIT; !done;)
      CHECK_MPI(MPI_Test(&requests[i], &done, status));
    if (call == WAIT)
      CHECK_MPI(MPI_Wait(&requests[i], status));
  }
}

// Fills the status of each request that the call reports on.
static void complete_all(enum call call, MPI_Request *requests, MPI_Status *statuses) {
  if (call == WAIT || call == TEST) {
    complete_each(call, requests, statuses);
  } else if (call == WAITALL) {
    CHECK_MPI(MPI_Waitall(MIXED, requests, statuses));
  } else if (call == TESTALL) {
    for (int done = false; !done;) {
      CHECK_MPI(MPI_Testall(MIXED, requests, &done, statuses));
      for (int i = NATIVE_AT; i < MIXED && !done; i++)
        CHECK(requests[i] != MPI_REQUEST_NULL);
    }
  } else {
    MPI_Status some[MIXED];
    int indices[MIXED], count = 0, total = 0;
    bool ignore = statuses == MPI_STATUSES_IGNORE;
    while ((count = complete_some(call, requests, indices, ignore ? statuses : some)) !=
           MPI_UNDEFINED)
      for (int i = 0; i < count; i++, total++) {
        CHECK(indices[i] >= NATIVE_AT && requests[indices[i]] == MPI_REQUEST_NULL);
        if (!ignore)
          statuses[indices[i]] = some[i];
      }
    CHECK_EQ(total, MIXED - NATIVE_AT);
  }
}

static void mix(enum call call, bool ignore) {
  int next = (test_rank + 1) % test_size, previous = (test_rank + test_size - 1) % test_size;
  MPI_Request requests[MIXED] = {MPI_REQUEST_NULL, inactive_request()};
  MPI_Status statuses[MIXED];
  char *out = outgoing(LARGE, call), *in[SIZE_CLASSES];
  int frees = 0;
  for (int i = 0; i < MIXED; i++)
    statuses[i] = poisoned_status();
  CHECK_MPI(
      MPI_Grequest_start(query_native, free_native, cancel_native, &frees, &requests[NATIVE_AT]));
  CHECK_MPI(MPI_Grequest_complete(requests[NATIVE_AT]));
  for (int i = 0; i < SIZE_CLASSES; i++) {
    CHECK_MPI(MPI_Irecv(in[i] = incoming(LARGE), LARGE, MPI_BYTE, previous, i, WORLD,
                        &requests[RECEIVES_AT + i]));
    CHECK_MPI(MPI_Isend(out, size_classes[i], MPI_BYTE, next, i, WORLD, &requests[SENDS_AT + i]));
  }
  complete_all(call, requests, ignore ? MPI_STATUSES_IGNORE : statuses);
  CHECK_EQ(frees, 1);
  for (int i = 0; i < MIXED; i++)
    CHECK_EQ(requests[i] == MPI_REQUEST_NULL, i != INACTIVE_AT);
  for (int i = 0; i < SIZE_CLASSES; i++) {
    CHECK_ARRIVED(in[i], size_classes[i], call);
    if (!ignore)
      CHECK_STATUS(statuses[RECEIVES_AT + i], previous, i, size_classes[i]);
  }
  if (!ignore)
    CHECK_STATUS(statuses[NATIVE_AT], NATIVE_SOURCE, NATIVE_TAG, NATIVE_BYTES);
  for (int i = 0; i < NATIVE_AT && !ignore && (call <= TEST || call >= WAITALL); i++)
    CHECK_STATUS(statuses[i], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
  CHECK_MPI(MPI_Request_free(&requests[INACTIVE_AT]));
  free(out);
}

static void every_call_completes_a_mixed_array(void) {
  for (enum call call = 0; call < CALLS; call++) {
    mix(call, false);
    mix(call, true);
  }
}

static void nothing_to_complete(void) {
  MPI_Request requests[] = {inactive_request(), MPI_REQUEST_NULL};
  for (int length = 0; length <= 2; length++) {
    MPI_Status status = poisoned_status();
    int index = 0, done = false, count = 0;
    CHECK_MPI(MPI_Waitany(length, requests, &index, &status));
    CHECK_EQ(index, MPI_UNDEFINED);
    CHECK_STATUS(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    status = poisoned_status();
    CHECK_MPI(MPI_Testany(length, requests, &count, &done, &status));
    CHECK(done && count == MPI_UNDEFINED);
    CHECK_STATUS(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    CHECK_MPI(MPI_Testall(length, requests, &done, MPI_STATUSES_IGNORE));
    CHECK(done);
    CHECK_MPI(MPI_Waitall(length, requests, MPI_STATUSES_IGNORE));
    CHECK_MPI(MPI_Waitsome(length, requests, &count, &index, &status));
    CHECK_EQ(count, MPI_UNDEFINED);
  }
  for (int i = 0; i < 2; i++) {
    MPI_Status status = poisoned_status();
    int done = false;
    CHECK_MPI(MPI_Request_get_status(requests[i], &done, &status));
    CHECK(done);
    CHECK_STATUS(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
  }
  CHECK_MPI(MPI_Request_free(&requests[0]));
}

// A request of either kind that is not ready must not hold up one of the other kind.
static void any_does_not_wait_for_all(void) {
  MPI_Request requests[2];
  int frees = 0, index = 0, done = true;
  for (int first = 0; first < 2; first++) {
    CHECK_MPI(MPI_Grequest_start(query_native, free_native, cancel_native, &frees, &requests[0]));
    CHECK_MPI(MPI_Irecv(NULL, 0, MPI_BYTE, test_rank, TOKEN_TAG, WORLD, &requests[1]));
    CHECK_MPI(MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE));
    CHECK(!done);
    for (int step = 0; step < 2; step++) {
      if (step == first)
        CHECK_MPI(MPI_Grequest_complete(requests[0]));
      else
        send_token(test_rank);
      if (step == 0) {
        CHECK_MPI(MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE));
        CHECK(!done && requests[0] != MPI_REQUEST_NULL && requests[1] != MPI_REQUEST_NULL);
      }
      CHECK_MPI(MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE));
      CHECK_EQ(index, step != first);
    }
  }
  CHECK_EQ(frees, 2);
}

static void get_status_leaves_the_request(void) {
  FOR_EACH_SIZE (bytes) {
    if (test_rank == 0) {
      await_token(1);
      send_message(bytes, 1, 8, WORLD);
    } else if (test_rank == 1) {
      MPI_Request request;
      MPI_Status status = poisoned_status();
      char *buffer = incoming(bytes);
      int done = true;
      CHECK_MPI(MPI_Irecv(buffer, bytes, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, &request));
      CHECK_MPI(MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE));
      CHECK(!done);
      send_token(0);
      while (!done)
        CHECK_MPI(MPI_Request_get_status(request, &done, &status));
      CHECK_STATUS(status, 0, 8, bytes);
      CHECK_FILLED(buffer, bytes, 8);
      status = poisoned_status();
      CHECK_MPI(MPI_Wait(&request, &status));
      CHECK_STATUS(status, 0, 8, bytes);
      CHECK_ARRIVED(buffer, bytes, 8);
    }
  }
}

static bool cancel(MPI_Request *request) {
  MPI_Status status = poisoned_status();
  int cancelled = false;
  CHECK_MPI(MPI_Cancel(request));
  CHECK_MPI(MPI_Wait(request, &status));
  CHECK_MPI(MPI_Test_cancelled(&status, &cancelled));
  return cancelled;
}

static void cancelled_receives_take_nothing(void) {
  MPI_Request request, persistent;
  MPI_Status status;
  char *unused = incoming(SMALL), *buffer = incoming(SMALL);
  CHECK_MPI(MPI_Irecv(unused, SMALL, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request));
  CHECK_MPI(MPI_Recv_init(buffer, SMALL, MPI_BYTE, test_rank, 3, WORLD, &persistent));
  CHECK_MPI(MPI_Start(&persistent));
  CHECK(cancel(&request) && request == MPI_REQUEST_NULL);
  CHECK(cancel(&persistent));
  CHECK_MPI(MPI_Start(&persistent));
  send_message(SMALL, test_rank, 3, WORLD);
  CHECK_MPI(MPI_Wait(&persistent, &status));
  CHECK_STATUS(status, test_rank, 3, SMALL);
  CHECK_MPI(MPI_Request_free(&persistent));
  CHECK_ARRIVED(buffer, SMALL, 3);
  CHECK_ARRIVED(unused, 0, 0);
}

static void matched_receives_are_not_cancelled(void) {
  FOR_EACH_SIZE (bytes) {
    if (test_rank == 0)
      send_message(bytes, 1, 4, WORLD);
    if (test_rank != 1)
      continue;
    MPI_Request request;
    char *buffer = incoming(bytes);
    CHECK_MPI(MPI_Probe(0, 4, WORLD, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Irecv(buffer, bytes, MPI_BYTE, 0, 4, WORLD, &request));
    CHECK(!cancel(&request));
    CHECK_ARRIVED(buffer, bytes, 4);
  }
}

static void sends_are_not_cancelled(void) {
  FOR_EACH_SIZE (bytes) {
    if (test_rank == 1)
      receive_message(bytes, 0, 5, WORLD);
    if (test_rank != 0)
      continue;
    MPI_Request request;
    char *buffer = outgoing(bytes, 5);
    CHECK_MPI(MPI_Isend(buffer, bytes, MPI_BYTE, 1, 5, WORLD, &request));
    CHECK(!cancel(&request));
    free(buffer);
  }
}

static void freed_requests_still_complete(void) {
  FOR_EACH_SIZE (bytes) {
    MPI_Request request;
    if (test_rank == 0) {
      char *buffer = outgoing(bytes, 6);
      CHECK_MPI(MPI_Isend(buffer, bytes, MPI_BYTE, 1, 6, WORLD, &request));
      CHECK_MPI(MPI_Request_free(&request));
      CHECK(request == MPI_REQUEST_NULL);
      CHECK_MPI(MPI_Ssend_init(buffer, bytes, MPI_BYTE, 1, 6, WORLD, &request));
      CHECK_MPI(MPI_Start(&request));
      CHECK_MPI(MPI_Request_free(&request));
      await_token(1);
      free(buffer);
    } else if (test_rank == 1) {
      receive_message(bytes, 0, 6, WORLD);
      receive_message(bytes, 0, 6, WORLD);
      send_token(0);
    }
  }
}

static void freed_receives_still_match(void) {
  if (test_rank == 0) {
    await_token(1);
    send_message(SMALL, 1, 1, WORLD);
    send_message(SMALL + 1, 1, 1, WORLD);
  } else if (test_rank == 1) {
    MPI_Request request;
    char *buffer = incoming(SMALL);
    CHECK_MPI(MPI_Irecv(buffer, SMALL, MPI_BYTE, 0, 1, WORLD, &request));
    CHECK_MPI(MPI_Request_free(&request));
    send_token(0);
    receive_message(SMALL + 1, 0, 1, WORLD);
    CHECK_ARRIVED(buffer, SMALL, 1);
  }
}

static void thousands_of_requests_through_fortran_handles(void) {
  enum { COUNT = 3000 };
  static MPI_Request requests[COUNT];
  static MPI_Fint handles[COUNT];
  static int values[COUNT];
  int next = (test_rank + 1) % test_size;
  CHECK(MPI_Request_f2c(MPI_Request_c2f(MPI_REQUEST_NULL)) == MPI_REQUEST_NULL);
  for (int i = 0; i < COUNT; i++) {
    CHECK_MPI(MPI_Irecv(&values[i], 1, MPI_INT, MPI_ANY_SOURCE, i, WORLD, &requests[i]));
    handles[i] = MPI_Request_c2f(requests[i]);
  }
  for (int i = 0; i < COUNT; i++) {
    CHECK(MPI_Request_f2c(handles[i]) == requests[i]);
    CHECK_MPI(MPI_Send(&i, 1, MPI_INT, next, i, WORLD));
  }
  CHECK_MPI(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE));
  for (int i = 0; i < COUNT; i++)
    CHECK_EQ(values[i], i);
}

// Only the calls that can fail in several ways at once may write MPI_ERROR.
static void single_calls_leave_the_error_field(void) {
  MPI_Status status = {.MPI_ERROR = 1234};
  MPI_Request request;
  CHECK_MPI(MPI_Irecv(NULL, 0, MPI_BYTE, test_rank, TOKEN_TAG, WORLD, &request));
  send_token(test_rank);
  CHECK_MPI(MPI_Wait(&request, &status));
  CHECK_EQ(status.MPI_ERROR, 1234);
}

const struct test_case request_cases[] = {
    TEST_CASE(every_call_completes_a_mixed_array),
    TEST_CASE(nothing_to_complete),
    TEST_CASE(any_does_not_wait_for_all),
    TEST_CASE_ON(2, get_status_leaves_the_request),
    TEST_CASE(cancelled_receives_take_nothing),
    TEST_CASE_ON(2, matched_receives_are_not_cancelled),
    TEST_CASE_ON(2, sends_are_not_cancelled),
    TEST_CASE_ON(2, freed_requests_still_complete),
    TEST_CASE_ON(2, freed_receives_still_match),
    TEST_CASE(thousands_of_requests_through_fortran_handles),
    TEST_CASE(single_calls_leave_the_error_field),
    {0},
};
