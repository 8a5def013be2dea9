// Functions that came with MPI 4 and later.
#include "support/test.h"

#include <limits.h>

#define NEXT ((test_rank + 1) % test_size)
#define PREVIOUS ((test_rank + test_size - 1) % test_size)

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static void isendrecv(void) {
  int in = -1, out = test_rank;
  MPI_Request request;
  CHECK_MPI(MPI_Isendrecv(&out, 1, MPI_INT, NEXT, 1, &in, 1, MPI_INT, PREVIOUS, 1, MPI_COMM_WORLD,
                          &request));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK_EQ(in, PREVIOUS);
  CHECK_MPI(MPI_Isendrecv_replace(&in, 1, MPI_INT, PREVIOUS, 2, NEXT, 2, MPI_COMM_WORLD, &request));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK_EQ(in, test_rank);
}
#endif

#if MPI_VERSION >= 4
// Other ranks pass null for the root's arrays.
static void large_count_arrays(void) {
  enum { MOST = 64 };
  MPI_Count counts[MOST];
  MPI_Aint displs[MOST];
  int all[MOST], mine = 10 * test_rank;
  for (int i = 0; i < test_size; i++) {
    counts[i] = 1;
    displs[i] = test_size - 1 - i;
  }
  MPI_Request request;
  bool root = test_rank == 0;
  CHECK_MPI(MPI_Gatherv_init_c(&mine, 1, MPI_INT, all, root ? counts : NULL, root ? displs : NULL,
                               MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
  CHECK_MPI(MPI_Start(&request));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK_MPI(MPI_Request_free(&request));
  for (int i = 0; root && i < test_size; i++)
    CHECK_EQ(all[test_size - 1 - i], 10 * i);
  CHECK_MPI(MPI_Alltoallv_c(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, all, counts, displs,
                            MPI_INT, MPI_COMM_WORLD));
  CHECK_EQ(all[test_size - 1], root ? 0 : 10 * test_rank);
  CHECK_MPI(MPI_Allreduce_c(MPI_IN_PLACE, &mine, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
  CHECK_EQ(mine, 10 * (test_size - 1));
}

static void a_count_beyond_int(void) {
  const MPI_Count count = (MPI_Count)INT_MAX + 10;
  if (test_rank > 1)
    return;
  char *buffer = test_alloc(count);
  MPI_Request request;
  MPI_Status status;
  if (test_rank == 0) {
    buffer[count - 1] = 7;
    CHECK_MPI(MPI_Isend_c(buffer, count, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  } else {
    MPI_Count received;
    CHECK_MPI(MPI_Recv_c(buffer, count, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status));
    CHECK_MPI(MPI_Get_count_c(&status, MPI_BYTE, &received));
    CHECK_EQ(received, count);
    CHECK_EQ(buffer[count - 1], 7);
  }
  void *detached;
  MPI_Count size;
  CHECK_MPI(MPI_Buffer_attach_c(buffer, count));
  CHECK_MPI(MPI_Buffer_detach_c(&detached, &size));
  CHECK(detached == buffer && size == count);
  free(buffer);
}
#endif

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
static void statuses_of_several(void) {
  int in[2], flag, index, count, indices[4];
  MPI_Status statuses[4];
  MPI_Request requests[4] = {MPI_REQUEST_NULL};
  CHECK_MPI(MPI_Recv_init(in, 1, MPI_INT, 0, 9, MPI_COMM_SELF, &requests[1]));
  CHECK_MPI(MPI_Request_get_status_any(2, requests, &index, &flag, statuses));
  CHECK(flag && index == MPI_UNDEFINED);
  CHECK_MPI(MPI_Request_get_status_some(2, requests, &count, indices, statuses));
  CHECK_EQ(count, MPI_UNDEFINED);
  for (int i = 0; i < 2; i++)
    CHECK_MPI(MPI_Irecv(&in[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[2 + i]));
  CHECK_MPI(MPI_Send(&test_rank, 1, MPI_INT, 0, 1, MPI_COMM_SELF));
  do
    CHECK_MPI(MPI_Request_get_status_any(4, requests, &index, &flag, statuses));
  while (!flag);
  CHECK(index == 3 && statuses[0].MPI_TAG == 1);
  CHECK_MPI(MPI_Request_get_status_some(4, requests, &count, indices, statuses));
  CHECK(count == 1 && indices[0] == 3 && statuses[0].MPI_TAG == 1);
  CHECK_MPI(MPI_Request_get_status_all(4, requests, &flag, MPI_STATUSES_IGNORE));
  CHECK(!flag);
  CHECK_MPI(MPI_Send(&test_rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF));
  do
    CHECK_MPI(MPI_Request_get_status_all(4, requests, &flag, statuses));
  while (!flag);
  CHECK(statuses[2].MPI_TAG == 0 && statuses[3].MPI_TAG == 1);
  CHECK_MPI(MPI_Waitall(4, requests, statuses));
  CHECK_MPI(MPI_Request_free(&requests[1]));
}
#endif

static const struct test_case cases[] = {
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    TEST_CASE(isendrecv),
#endif
#if MPI_VERSION >= 4
    TEST_CASE(large_count_arrays),
    TEST_CASE_ON(2, a_count_beyond_int),
#endif
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    TEST_CASE(statuses_of_several),
#endif
};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
