// The rare cases of the small entries. Every count and datatype here is constant or bounded.
#include "support/test.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

// Hides a value from the compiler.
static int opaque(int value) {
  static volatile int copy;
  copy = value;
  return copy;
}

static int count_of(const MPI_Status *status, MPI_Datatype type) {
  int count = -1;
  CHECK_MPI(MPI_Get_count(status, type, &count));
  return count;
}

// The compiler's idea of a type must be the library's: a generic receive gets the same bytes.
static void expect_elements(const char *sent, MPI_Datatype type, int count) {
  char got[128] = {0};
  char wanted[128] = {0};
  MPI_Status status;
  CHECK_MPI(MPI_Recv(got, opaque(count), type, test_rank, 0, WORLD, &status));
  CHECK_EQ(count_of(&status, type), count);
  CHECK_MPI(
      MPI_Sendrecv(sent, count, type, 0, 0, wanted, count, type, 0, 0, MPI_COMM_SELF, IGNORE));
  CHECK(memcmp(got, wanted, sizeof got) == 0);
}

// clang-format off
#define TYPES(X)                                                                                   \
  X(CHAR) X(SIGNED_CHAR) X(UNSIGNED_CHAR) X(BYTE) X(PACKED) X(WCHAR) X(SHORT) X(UNSIGNED_SHORT)    \
  X(INT) X(UNSIGNED) X(LONG) X(UNSIGNED_LONG) X(LONG_LONG) X(UNSIGNED_LONG_LONG) X(FLOAT)          \
  X(DOUBLE) X(LONG_DOUBLE) X(INT8_T) X(INT16_T) X(INT32_T) X(INT64_T) X(UINT8_T) X(UINT16_T)       \
  X(UINT32_T) X(UINT64_T) X(C_BOOL) X(CXX_BOOL) X(AINT) X(OFFSET) X(COUNT) X(C_COMPLEX)            \
  X(C_DOUBLE_COMPLEX) X(C_LONG_DOUBLE_COMPLEX) X(CXX_FLOAT_COMPLEX) X(CXX_DOUBLE_COMPLEX)          \
  X(CXX_LONG_DOUBLE_COMPLEX) X(2INT) X(FLOAT_INT) X(DOUBLE_INT) X(LONG_INT) X(SHORT_INT)           \
  X(LONG_DOUBLE_INT) X(CHARACTER) X(INTEGER1) X(INTEGER2) X(INTEGER4) X(INTEGER8) X(REAL4)         \
  X(REAL8) X(COMPLEX8) X(COMPLEX16)
// clang-format on

static void predefined_types(void) {
  char sent[128];
  test_fill(sent, sizeof sent, 1);
#define SEND_ONE_AND_THREE(name)                                                                   \
  MPI_Send(sent, 1, MPI_##name, test_rank, 0, WORLD);                                              \
  expect_elements(sent, MPI_##name, 1);                                                            \
  MPI_Send(sent, 3, MPI_##name, test_rank, 0, WORLD);                                              \
  expect_elements(sent, MPI_##name, 3);
  TYPES(SEND_ONE_AND_THREE)
}

// The record that comes next is not the one that the receive waits for.
static void unexpected_records(void) {
  int value = 0;
  char large[9000] = {0};
  MPI_Status status;
  if (test_rank == 0) {
    for (int tag = 1; tag <= 4; tag++) {
      MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE);
      if (tag == 1)
        MPI_Send(&(int){-1}, 1, MPI_INT, 1, 9, WORLD);
      if (tag == 2)
        MPI_Send(large, sizeof large, MPI_CHAR, 1, 9, WORLD);
      if (tag == 3)
        MPI_Bcast(&(int){-1}, 1, MPI_INT, 0, WORLD);
      (tag == 4 ? MPI_Ssend : MPI_Send)(&tag, 1, MPI_INT, 1, tag, WORLD);
    }
    return;
  }
  for (int tag = 1; tag <= 4; tag++) {
    if (test_rank == 1) {
      MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
      CHECK_MPI(MPI_Recv(&value, 1, MPI_INT, 0, tag, WORLD, &status));
      CHECK(value == tag && status.MPI_TAG == tag && status.MPI_SOURCE == 0);
      if (tag <= 2)
        CHECK_MPI(MPI_Recv(large, sizeof large, MPI_CHAR, 0, 9, WORLD, IGNORE));
    }
    if (tag == 3) {
      CHECK_MPI(MPI_Bcast(&value, 1, MPI_INT, 0, WORLD));
      CHECK_EQ(value, -1);
    }
  }
}

static void lengths_and_wildcards(void) {
  int values[3] = {1, 2, 3};
  int got[3] = {0};
  MPI_Status status;
  for (int round = 0; round < 3 && test_rank == 0; round++) {
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE);
    MPI_Send(values, opaque(round + 1) & 3, MPI_INT, 1, 5, WORLD);
  }
  if (test_rank != 1)
    return;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
  CHECK_MPI(MPI_Recv(got, 2, MPI_INT, 0, 5, WORLD, &status));
  CHECK(count_of(&status, MPI_INT) == 1 && got[0] == 1 && got[1] == 0);
  MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
  CHECK_MPI(MPI_Recv(got, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status));
  CHECK(count_of(&status, MPI_INT) == 2 && status.MPI_SOURCE == 0 && status.MPI_TAG == 5);
  MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
  CHECK_CLASS(MPI_Recv(got, 2, MPI_INT, 0, 5, WORLD, IGNORE), MPI_ERR_TRUNCATE);
  CHECK(got[1] == 2 && got[2] == 0);
}

// A receive posted earlier gets the message first.
static void posted_order(void) {
  int first = 0;
  int second = 0;
  MPI_Request request;
  MPI_Status status;
  if (test_rank == 0) {
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE);
    for (int value = 1; value <= 2; value++)
      MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
  } else if (test_rank == 1) {
    MPI_Irecv(&first, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Recv(&second, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    CHECK_MPI(MPI_Wait(&request, &status));
    CHECK(first == 1 && second == 2 && status.MPI_SOURCE == 0);
  }
  int cancelled = 0;
  MPI_Irecv(&first, 1, MPI_INT, 0, 77, WORLD, &request);
  CHECK_MPI(MPI_Cancel(&request));
  CHECK_MPI(MPI_Wait(&request, &status));
  CHECK_MPI(MPI_Test_cancelled(&status, &cancelled));
  CHECK(cancelled);
}

// More than the staging and the credit hold, to a rank that starts late.
static void flood(void) {
  enum { BYTES = 4000, MESSAGES = 9000 };
  static char data[MESSAGES][BYTES];
  static MPI_Request requests[MESSAGES];
  for (int i = 0; i < MESSAGES && test_rank == 0; i++) {
    test_fill(data[i], BYTES, i);
    MPI_Isend(data[i], BYTES, MPI_BYTE, 1, 0, WORLD, &requests[i]);
  }
  double sum = 0;
  CHECK_MPI(MPI_Allreduce(&(double){1}, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD));
  CHECK_EQ(sum, test_size);
  if (test_rank == 0)
    for (int i = 0; i < MESSAGES; i++)
      CHECK_MPI(MPI_Wait(&requests[i], IGNORE));
  for (int i = 0; i < MESSAGES && test_rank == 1; i++) {
    MPI_Recv(data[0], BYTES, MPI_BYTE, 0, 0, WORLD, IGNORE);
    CHECK_FILLED(data[0], BYTES, i);
  }
}

// Each gives the error class that the same call gives when its count is unknown.
static void errors(void) {
  int a[2] = {0};
  int b[2] = {0};
  int class = 0;
  MPI_Request request;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
#define SAME_ERROR(call)                                                                           \
  {                                                                                                \
    int n = opaque(2);                                                                             \
    MPI_Error_class(call, &class);                                                                 \
    CHECK(class != MPI_SUCCESS);                                                                   \
    n = 2;                                                                                         \
    CHECK_CLASS(call, class);                                                                      \
  }
  SAME_ERROR(MPI_Send(a, n, MPI_INT, test_size, 0, WORLD))
  SAME_ERROR(MPI_Send(a, n, MPI_INT, MPI_ANY_SOURCE, 0, WORLD))
  SAME_ERROR(MPI_Send(a, n, MPI_INT, 0, MPI_ANY_TAG, WORLD))
  SAME_ERROR(MPI_Send(NULL, n, MPI_INT, 0, 0, WORLD))
  SAME_ERROR(MPI_Send(a, n, MPI_INT, 0, 0, MPI_COMM_NULL))
  SAME_ERROR(MPI_Isend(a, n, MPI_INT, 0, 0, WORLD, NULL))
  SAME_ERROR(MPI_Irecv(a, n, MPI_INT, 0, -7, WORLD, &request))
  SAME_ERROR(MPI_Recv(a, n, MPI_INT, -7, 0, WORLD, IGNORE))
  SAME_ERROR(MPI_Bcast(a, n, MPI_INT, test_size, WORLD))
  SAME_ERROR(MPI_Bcast(MPI_IN_PLACE, n, MPI_INT, 0, WORLD))
  SAME_ERROR(MPI_Allreduce(a, a, n, MPI_INT, MPI_SUM, WORLD))
  SAME_ERROR(MPI_Allreduce(a, MPI_IN_PLACE, n, MPI_INT, MPI_SUM, WORLD))
  SAME_ERROR(MPI_Allreduce(a, b, n, MPI_INT, MPI_OP_NULL, WORLD))
  SAME_ERROR(MPI_Allreduce(a, b, n, MPI_INT, MPI_MAXLOC, WORLD))
  SAME_ERROR(MPI_Reduce(a, b, n, MPI_INT, MPI_SUM, -9, WORLD))
  SAME_ERROR(MPI_Reduce(MPI_IN_PLACE, b, n, MPI_INT, MPI_SUM, (test_rank + 1) % test_size, WORLD))
  int negative = opaque(-1);
  if (negative < 2)
    CHECK_CLASS(MPI_Send(a, negative, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);

  MPI_Status status;
  CHECK_MPI(MPI_Send(a, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD));
  CHECK_MPI(MPI_Recv(a, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status));
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL && count_of(&status, MPI_INT) == 0);
}

static void intercommunicator(void) {
  MPI_Comm half;
  MPI_Comm inter;
  int side = test_rank > 0;
  MPI_Comm_split(WORLD, side, 0, &half);
  MPI_Intercomm_create(half, 0, WORLD, !side, 0, &inter);
  int others = 0;
  CHECK_MPI(MPI_Allreduce(&(int){1}, &others, 1, MPI_INT, MPI_SUM, inter));
  CHECK_EQ(others, side ? 1 : test_size - 1);
  int value = test_rank;
  if (test_rank == 0)
    CHECK_MPI(MPI_Recv(&value, 1, MPI_INT, 0, 0, inter, IGNORE));
  if (test_rank == 1)
    CHECK_MPI(MPI_Send(&value, 1, MPI_INT, 0, 0, inter));
  CHECK_EQ(value, test_rank ? test_rank : 1);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&half);
}

static const struct test_case cases[] = {TEST_CASE(predefined_types),
                                         TEST_CASE_ON(2, unexpected_records),
                                         TEST_CASE_ON(2, lengths_and_wildcards),
                                         TEST_CASE_ON(2, posted_order),
                                         TEST_CASE_ON(2, flood),
                                         TEST_CASE_ON(2, errors),
                                         TEST_CASE_ON(2, intercommunicator)};

int main(int argc, char **argv) {
  int level = getenv("TEST_THREAD_MULTIPLE") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  return TEST_MAIN(argc, argv, level, cases);
}
