// TEST_THREAD_MULTIPLE in the environment selects that level, and adds the cases that need it.
#include "p2p/suite.h"

enum { GUARD_BYTES = 64, UNTOUCHED = 0x5a };

char *outgoing(int bytes, uint64_t seed) {
  char *buffer = test_alloc(bytes);
  test_fill(buffer, bytes, seed);
  return buffer;
}

char *incoming(int capacity) {
  return memset(test_alloc(capacity + GUARD_BYTES), UNTOUCHED, capacity + GUARD_BYTES);
}

void check_arrived(const char *file, int line, char *buffer, int bytes, uint64_t seed) {
  test_check_filled(file, line, buffer, bytes, seed);
  for (int i = 0; i < GUARD_BYTES; i++)
    if (buffer[bytes + i] != UNTOUCHED)
      test_fail(file, line, "a message of %d bytes wrote %d bytes past its end", bytes, i + 1);
  free(buffer);
}

void check_status(const char *file, int line, const MPI_Status *status, int source, int tag,
                  int bytes) {
  int count = -1, cancelled = -1;
  CHECK_MPI(MPI_Get_count(status, MPI_BYTE, &count));
  CHECK_MPI(MPI_Test_cancelled(status, &cancelled));
  test_check_equal(file, line, "the source", status->MPI_SOURCE, source);
  test_check_equal(file, line, "the tag", status->MPI_TAG, tag);
  test_check_equal(file, line, "the count", count, bytes);
  test_check_equal(file, line, "cancelled", cancelled, false);
}

MPI_Status poisoned_status(void) {
  MPI_Status status;
  memset(&status, 0x33, sizeof status);
  return status;
}

void send_message(int bytes, int to, int tag, MPI_Comm comm) {
  char *buffer = outgoing(bytes, tag);
  CHECK_MPI(MPI_Send(buffer, bytes, MPI_BYTE, to, tag, comm));
  free(buffer);
}

void receive_message(int bytes, int from, int tag, MPI_Comm comm) {
  char *buffer = incoming(bytes);
  MPI_Status status = poisoned_status();
  CHECK_MPI(MPI_Recv(buffer, bytes, MPI_BYTE, from, tag, comm, &status));
  CHECK_STATUS(status, from, tag, bytes);
  CHECK_ARRIVED(buffer, bytes, tag);
}

void send_token(int to) {
  CHECK_MPI(MPI_Send(NULL, 0, MPI_BYTE, to, TOKEN_TAG, WORLD));
}

void await_token(int from) {
  CHECK_MPI(MPI_Recv(NULL, 0, MPI_BYTE, from, TOKEN_TAG, WORLD, MPI_STATUS_IGNORE));
}

void check_stays_pending(MPI_Request *request) {
  for (int i = 0; i < 20; i++) {
    int done = true;
    CHECK_MPI(MPI_Test(request, &done, MPI_STATUS_IGNORE));
    CHECK(!done);
  }
}

void attach_buffer(int messages, int bytes) {
  int room = messages * (bytes + MPI_BSEND_OVERHEAD);
  CHECK_MPI(MPI_Buffer_attach(test_alloc(room), room));
}

// Spoils the buffer, which no message may need any more.
void detach_buffer(void) {
  void *buffer = NULL;
  int room = 0;
  CHECK_MPI(MPI_Buffer_detach(&buffer, &room));
  explicit_bzero(buffer, room);
  free(buffer);
}

int main(int argc, char **argv) {
  bool threads = getenv("TEST_THREAD_MULTIPLE") != NULL;
  const struct test_case *lists[] = {mode_cases,
                                     matching_cases,
                                     request_cases,
                                     datatype_cases,
                                     error_cases,
                                     progress_cases,
                                     threads ? thread_cases : NULL};
  static struct test_case cases[128];
  size_t count = 0;
  for (size_t i = 0; i < TEST_LENGTH(lists); i++)
    for (const struct test_case *test = lists[i]; test && test->name; test++) {
      CHECK(count < TEST_LENGTH(cases));
      cases[count++] = *test;
    }
  return test_main(argc, argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, cases, count);
}
