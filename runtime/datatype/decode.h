/* Turns a native datatype into a description, by the arguments that it was made with. Packing then
 * needs no MPI call, so a worker can pack the chunk that it seals. Yaksa is not in Debian 12, Open
 * MPI's engine is internal to it, and neither clears the registers after copying plaintext. */
#ifndef SECMPI_DATATYPE_DECODE_H
#define SECMPI_DATATYPE_DECODE_H

#include "datatype/description.h"

#include <mpi.h>

typedef struct {
  secmpi_loop bytes; /* of one element */
  int64_t extent;
  MPI_Datatype basic; /* the one named type that it is made of, or MPI_DATATYPE_NULL */
} secmpi_decoded;

/* `description` keeps what the result points to. */
secmpi_decoded secmpi_decode(MPI_Datatype native, secmpi_description *description);

#endif
