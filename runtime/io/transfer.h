/* Collective reads and writes: aggregated over sealed messages, or else made of independent ones.
 * The library's collective transfers are never called: they would ship data between ranks in clear.
 * Call without the engine lock. Errors are native ones, already raised on the file's handler. */
#ifndef SECMPI_IO_TRANSFER_H
#define SECMPI_IO_TRANSFER_H

#include "io/file.h"

typedef enum {
  SECMPI_IO_AT_OFFSET,
  SECMPI_IO_AT_OWN_POINTER,
  SECMPI_IO_IN_RANK_ORDER, /* from the shared pointer on */
} secmpi_io_place;

typedef struct {
  secmpi_io_place place;
  MPI_Offset offset; /* for SECMPI_IO_AT_OFFSET */
  bool writes;
  const void *buffer;
  int count;
  MPI_Datatype datatype;
} secmpi_io_transfer;

int secmpi_io_collective(secmpi_file *file, secmpi_io_transfer transfer, MPI_Status *status);

/* The ranks wait for each other, and meanwhile advance their pending messages. */
void secmpi_io_meet(secmpi_file *file);

#endif
