/* The lengths of a collective's per-peer arrays, for entries that must copy them. Each is 0 for a
 * communicator that the body will reject. Call without the engine lock. */
#ifndef SECMPI_API_ARITY_H
#define SECMPI_API_ARITY_H

#include <mpi.h>

int secmpi_arity_local(MPI_Comm comm);
int secmpi_arity_remote(MPI_Comm comm);

/* 0 unless this rank is the root. */
int secmpi_arity_at_root(MPI_Comm comm, int root);

int secmpi_arity_sources(MPI_Comm comm);
int secmpi_arity_destinations(MPI_Comm comm);

#endif
