// A site that stays generic says why.
// RUN: %cc -O2 %remarks %s 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %cc -O2 -fplugin-arg-secmpi-specialize=off %remarks %s 2>&1 | FileCheck %s --check-prefix=OFF
// RUN: echo 'int MPI_Send(); int f(void) { return MPI_Send(0, 1, 0x4c00080b, 0, 0, 0); }' \
// RUN:   | %cc -w %remarks -x c - 2>&1 | FileCheck %s --check-prefix=PROTOTYPE
// PROTOTYPE: MPI_Send stays generic: it is not called with MPI's prototype
// OFF-COUNT-6: stays generic: specialisation is off
#include <mpi.h>

void run(void *data, int count, MPI_Datatype type, MPI_Comm comm) {
  // CHECK: remark: secmpi: MPI_Send stays generic: its count is not a constant, and not proved
  MPI_Send(data, count, MPI_INT, 0, 0, comm);
  // CHECK: remark: secmpi: MPI_Send stays generic: its datatype is not a constant
  MPI_Send(data, 1, type, 0, 0, comm);
  // CHECK: remark: secmpi: MPI_Send stays generic: its count is negative
  MPI_Send(data, -1, MPI_INT, 0, 0, comm);
  // CHECK: remark: secmpi: MPI_Send stays generic: its datatype has no size that the plugin knows
  MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, comm);
  // CHECK: remark: secmpi: MPI_Sendrecv stays generic: it does not have exactly one count and one
  MPI_Sendrecv(data, 1, MPI_INT, 0, 0, &count, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  MPI_Datatype huge;
  MPI_Type_vector(1 << 30, 1 << 29, 1 << 29, MPI_DOUBLE, &huge);
  // CHECK: remark: secmpi: MPI_Send stays generic: its size overflows
  MPI_Send(data, 4, huge, 0, 0, comm);
}
