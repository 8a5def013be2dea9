// A derived type gives a size if it is built from constants and its handle stays in view.
// RUN: %cc -O2 %remarks %s 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %cc -O0 %remarks %s 2>&1 | FileCheck %s --implicit-check-not=remark:
#include <mpi.h>
#define SEND(count, type) MPI_Send(data, count, type, 0, 0, MPI_COMM_WORLD)
void keep(MPI_Datatype type);
void fill(MPI_Datatype *type);

void in_view(void *data, int rounds) {
  MPI_Datatype point, column, type;
  MPI_Type_contiguous(3, MPI_DOUBLE, &point);
  MPI_Type_commit(&point);
  do
    SEND(2, point); // CHECK: remark: secmpi: MPI_Send specialised for 48 bytes; plan: one record
  while (--rounds);
  MPI_Type_vector(4, 1, 10, point, &column);
  MPI_Type_commit(&column);
  SEND(1, column); // CHECK: remark: secmpi: MPI_Send specialised for 96 bytes; no plan, sized entry
  MPI_Type_create_hvector(2, 3, 12, MPI_INT, &type);
  MPI_Type_commit(&type);
  SEND(1, type); // CHECK: remark: secmpi: MPI_Send specialised for 24 bytes; plan: one record
  MPI_Type_free(&type);
  MPI_Type_dup(point, &type);
  MPI_Type_commit(&type);
  SEND(3, type); // CHECK: remark: secmpi: MPI_Send specialised for 72 bytes; plan: one record
  MPI_Type_free(&type);
  SEND(1, type); // CHECK: remark: secmpi: {{.*}} its datatype is not the same type on every path
}

// Only the entry that checks the handle may serve a type that is perhaps not committed.
static MPI_Datatype row = MPI_DATATYPE_NULL;
void set_up(void) {
  MPI_Type_contiguous(5, MPI_INT, &row);
  MPI_Type_commit(&row);
}
void unchecked(void *data, int commit) {
  MPI_Datatype type;
  MPI_Type_contiguous(2, MPI_INT, &type);
  if (commit)
    MPI_Type_commit(&type);
  SEND(1, type); // CHECK: remark: secmpi: MPI_Send specialised for 8 bytes; no plan, sized entry
  SEND(1, row);  // CHECK: remark: secmpi: MPI_Send specialised for 20 bytes; no plan, sized entry
}

MPI_Datatype exported;
void out_of_view(void *data, int n, int *lengths) {
  MPI_Datatype copied, lent, sized, indexed, either;
  MPI_Type_contiguous(2, MPI_INT, &copied);
  keep(copied);
  SEND(1, copied); // CHECK: remark: secmpi: {{.*}} a derived type whose handle escapes
  MPI_Type_contiguous(2, MPI_INT, &lent);
  fill(&lent);
  SEND(1, lent); // CHECK: remark: secmpi: {{.*}} a derived type whose handle escapes
  MPI_Type_contiguous(2, MPI_INT, &exported);
  SEND(1, exported); // CHECK: remark: secmpi: {{.*}} a derived type whose handle escapes
  MPI_Type_contiguous(n, MPI_INT, &sized);
  SEND(1, sized); // CHECK: remark: secmpi: {{.*}} a derived type that is not built from constants
  MPI_Type_indexed(2, lengths, lengths, MPI_INT, &indexed);
  SEND(1, indexed); // CHECK: remark: secmpi: {{.*}} is built by a call other than
  MPI_Type_contiguous(2, MPI_INT, &either);
  if (n)
    MPI_Type_vector(3, 1, 2, MPI_INT, &either);
  SEND(1, either); // CHECK: remark: secmpi: {{.*}} is not the same type on every path
}
