/* Lets the ordinary body of a call serve its large-count form. Call without the engine lock. */
#ifndef SECMPI_API_NARROW_H
#define SECMPI_API_NARROW_H

#include <mpi.h>

/* The types that one call has made. Start with a zeroed one. */
typedef struct {
  MPI_Datatype types[3];
  int count;
} secmpi_narrowing;

/* A count beyond int becomes one element of a new type, which replaces `*datatype`. */
int secmpi_narrow_data(secmpi_narrowing *narrowing, MPI_Count count, MPI_Datatype *datatype);

/* Ends the job if a window's displacement unit is beyond int. */
int secmpi_narrow_unit(MPI_Aint unit, const char *call);

/* Frees the types, and returns `error`. */
int secmpi_narrow_finish(secmpi_narrowing *narrowing, int error);

#endif
