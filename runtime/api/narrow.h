/* Lets the ordinary body of a call serve its large-count form. Call without the engine lock. */
#ifndef SECMPI_API_NARROW_H
#define SECMPI_API_NARROW_H

#include <mpi.h>

/* What one call has borrowed. Set `call` and zero the rest. */
typedef struct {
  const char *call;
  MPI_Datatype types[3];
  int *arrays[4];
  int type_count, array_count;
} secmpi_narrowing;

/* A count beyond int becomes one element of a new type, which replaces `*datatype`. */
int secmpi_narrow_data(secmpi_narrowing *narrowing, MPI_Count count, MPI_Datatype *datatype);

/* These end the job if a number is beyond int. */
int secmpi_narrow_number(const secmpi_narrowing *narrowing, MPI_Count number);
const int *secmpi_narrow_counts(secmpi_narrowing *narrowing, const MPI_Count *counts, int length);
const int *secmpi_narrow_displs(secmpi_narrowing *narrowing, const MPI_Aint *displs, int length);

/* Gives everything back, and returns `error`. */
int secmpi_narrow_finish(secmpi_narrowing *narrowing, int error);

#endif
