// A count that is only known to be small gives a bound.
// RUN: %cc -O2 -fno-unroll-loops %remarks %s 2>&1 | FileCheck %s --implicit-check-not=remark:
#include <mpi.h>
#define SEND(count) MPI_Send(data, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD)

// CHECK: :[[#@LINE+1]]:{{.*}} remark: secmpi: MPI_Send specialised for at most 64 bytes
void guarded(double *data, int count) { if (count <= 8) SEND(count); }
// CHECK: :[[#@LINE+1]]:{{.*}} remark: secmpi: MPI_Send specialised for at most 120 bytes
void masked(double *data, int count) { SEND(count & 15); }
// CHECK: :[[#@LINE+1]]:{{.*}} remark: secmpi: MPI_Send specialised for at most 24 bytes
void chosen(double *data, int flat) { SEND(flat ? 2 : 3); }
// CHECK: :[[#@LINE+1]]:{{.*}} remark: secmpi: MPI_Send specialised for at most 152 bytes
void counted(double *data) { for (int count = 1; count != 22; count += 3) SEND(count); }
// CHECK: :[[#@LINE+1]]:{{.*}} remark: secmpi: MPI_Send specialised for at most 4000 bytes
void largest(double *data, int count) { SEND(count < 500 ? count : 500); }
// CHECK: :[[#@LINE+1]]:{{.*}} remark: secmpi: MPI_Send stays generic: {{.*}}not proved to be small
void too_large(double *data, int count) { SEND(count < 501 ? count : 501); }
// CHECK: :[[#@LINE+1]]:{{.*}} remark: secmpi: MPI_Send stays generic: {{.*}}not proved to be small
void bounded_below(double *data, int count) { if (count > 8) SEND(count); }
