// The C++ bindings are quiet, but for a refused call that the program makes through them.
// REQUIRES: cxx-bindings
// RUN: %cxx -fsyntax-only -Xclang -verify %s
// RUN: %cxx -E %s -C -o %t.ii && %cxx -fsyntax-only %t.ii 2>&1 | FileCheck %s
// RUN: %cxx -w %remarks %s 2>&1 | count 0
// CHECK: 1 warning generated
#include <mpi.h>

void run(int *data) {
  MPI::COMM_WORLD.Send(data, 1, MPI::INT, 0, 0);
  // expected-warning-re@+1 {{MPI_Comm_spawn, used by MPI::Intracomm::Spawn, is not {{.*}}refused-call}}
  MPI::COMM_WORLD.Spawn("worker", nullptr, 1, MPI::INFO_NULL, 0);
}
