// The C half of a mixed program: each function uses a handle that Fortran made, or makes one for
// it.
#include "support/test.h"

void c_wait(MPI_Fint *request, MPI_Fint *status) {
  MPI_Request handle = MPI_Request_f2c(*request);
  MPI_Status result;
  CHECK_MPI(MPI_Wait(&handle, &result));
  CHECK_MPI(MPI_Status_c2f(&result, status));
  *request = MPI_Request_c2f(handle);
}

MPI_Fint c_isend(const int *value, int dest, int tag, MPI_Fint comm) {
  MPI_Request request;
  CHECK_MPI(MPI_Isend(value, 1, MPI_INT, dest, tag, MPI_Comm_f2c(comm), &request));
  return MPI_Request_c2f(request);
}

int c_mrecv(MPI_Fint message) {
  MPI_Message handle = MPI_Message_f2c(message);
  int value = 0;
  CHECK_MPI(MPI_Mrecv(&value, 1, MPI_INT, &handle, MPI_STATUS_IGNORE));
  return value;
}

void c_put(const int *value, int target, MPI_Fint win) {
  CHECK_MPI(MPI_Put(value, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_Win_f2c(win)));
}
