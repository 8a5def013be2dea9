// The job ends if the MPI library makes another communicator than the one agreed under seal.
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

#include <dlfcn.h>

static bool upside_down;

// Stands in for the library's own, and can turn the order of the ranks around.
int PMPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm) {
  int (*real)(MPI_Comm, int, int, MPI_Comm *);
  *(void **)&real = dlsym(RTLD_NEXT, "PMPI_Comm_split");
  return real(comm, color, upside_down ? -key : key, newcomm);
}

int main(int argc, char **argv) {
  MPI_Comm made;
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  upside_down = true;
  MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made);
  puts("MPI_Comm_split returned");
  return MPI_Finalize();
}
