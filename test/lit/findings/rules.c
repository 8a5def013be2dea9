// Each rule fires at the use, and its near miss does not.
// RUN: %cc -fsyntax-only -fopenmp -fblocks -Xclang -verify %s
// RUN: %cc -c -o /dev/null %s 2>&1 | FileCheck %s
// RUN: not %cc -Werror -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: not %cc -w -fplugin-arg-secmpi-strict -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: error: secmpi: PMPI_Ssend bypasses
#include <dlfcn.h>
#include <mpi.h>
#define SEND(data) PMPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD)

// CHECK: rules.c:[[#@LINE+3]]:24: warning: secmpi: PMPI_Ssend bypasses secmpi{{.*}} [pmpi-call]
// CHECK-NEXT: void *table
// CHECK-NEXT: ^
void *table[] = {0, 0, PMPI_Ssend}; // expected-warning {{[pmpi-call]}}

int disguised(void) __asm__("PMPI_Rsend");
void pmpi_send_(void);
void bypass(int *data, MPI_Request *request) {
  SEND(data);                            // expected-warning {{PMPI_Send bypasses}}
  PMPI_Wait(request, MPI_STATUS_IGNORE); // expected-warning {{use MPI_Wait}}
  int code = disguised();                // expected-warning {{PMPI_Rsend bypasses}}
  pmpi_send_();                          // expected-warning {{pmpi_send_ bypasses}}
  PMPI_Comm_rank(MPI_COMM_WORLD, &code);
  code = sizeof SEND(data);
#ifdef __BLOCKS__
#pragma omp parallel for
  for (int i = 0; i < 2; i++)
    SEND(data);         // expected-warning {{[pmpi-call]}}
  ^{ SEND(data); }();   // expected-warning {{[pmpi-call]}}
#endif
}

void refused(MPI_Comm *comm) {
  MPI_Comm_join(0, comm); // expected-warning {{MPI_Comm_join is not protected}}
  MPI_Comm_size(*comm, 0);
}

// expected-warning@+1 {{this definition of MPI_Bsend hides secmpi's}}
int MPI_Bsend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return MPI_Send(data, count, type, to, tag, comm);
}
double MPI_Wtick(void) { return 1; }

static void *load(const char *name) { return dlsym(0, name); }
void look_up(void *library) {
  const char *name = "MPI_Recv";
  dlsym(library, "PMPI_Send"); // expected-warning {{looking up PMPI_Send}}
  dlsym(library, name);        // expected-warning {{looking up MPI_Recv}}
  load("PMPI_Isend");          // expected-warning {{looking up PMPI_Isend}}
  dlsym(library, "MPI_Wtime");
  dlsym(library, "send");
}

int MPI_Teleport(void *data), MPIX_Teleport(void *data), mpi_helper(void), MPI_Unused(void);
int MPI_Own_helper(void) { return 0; }
void unknown(void *data) {
  MPI_Teleport(data);  // expected-warning {{[unknown-mpi-function]}}
  MPIX_Teleport(data); // expected-warning {{[unknown-mpi-function]}}
  mpi_helper();
  MPI_Own_helper();
}
