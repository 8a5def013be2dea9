// The example of docs/compiler.md works as that page says.
// RUN: %cc -O2 -fplugin-arg-secmpi-specialize=off %ir %s > %t.ll
// RUN: opt -load-pass-plugin=%example -load-pass-plugin=%loader -S %t.ll \
// RUN:   -passes='function(synchronous-sends),secmpi<specialize=auto>' | FileCheck %s
#include <mpi.h>

void run(void *data, int count) {
  // CHECK: call i32 @secmpi_site2_small_Send(
  MPI_Send(data, count & 31, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  // CHECK: call i32 @secmpi_site2_any_Ssend(
  MPI_Send(data, 33, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  // CHECK: call i32 @secmpi_site2_any_Ssend(
  MPI_Send(data, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}
