// echo RANK speak|listen: returns each message from that rank, by the call that its tag names.
// With "speak" it sends first, and so is the one to connect.
#include "support/test.h"

enum { TAG_HELLO, TAG_STOP, TAG_SEND, TAG_SSEND, TAG_ISEND };
enum { CAPACITY = 1 << 20 };

static void echo(const char *data, int length, int to, int tag) {
  MPI_Request request;
  if (tag == TAG_SEND) {
    CHECK_MPI(MPI_Send(data, length, MPI_BYTE, to, tag, MPI_COMM_WORLD));
  } else if (tag == TAG_SSEND) {
    CHECK_MPI(MPI_Ssend(data, length, MPI_BYTE, to, tag, MPI_COMM_WORLD));
  } else {
    CHECK_EQ(tag, TAG_ISEND);
    CHECK_MPI(MPI_Isend(data, length, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
}

int main(int argc, char **argv) {
  static char data[CAPACITY];
  CHECK_EQ(argc, 3);
  int peer = (int)strtol(argv[1], NULL, 10);
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  if (!strcmp(argv[2], "speak"))
    CHECK_MPI(MPI_Send(data, 0, MPI_BYTE, peer, TAG_HELLO, MPI_COMM_WORLD));
  for (;;) {
    MPI_Status status;
    int length = 0;
    CHECK_MPI(MPI_Recv(data, CAPACITY, MPI_BYTE, peer, MPI_ANY_TAG, MPI_COMM_WORLD, &status));
    if (status.MPI_TAG == TAG_STOP)
      break;
    CHECK_MPI(MPI_Get_count(&status, MPI_BYTE, &length));
    echo(data, length, peer, status.MPI_TAG);
  }
  CHECK_MPI(MPI_Finalize());
  return 0;
}
