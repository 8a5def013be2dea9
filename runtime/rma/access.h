/* One call that moves data: cut into commands, which are applied at once where the target's memory
 * is within reach, and sent to it otherwise. */
#ifndef SECMPI_RMA_ACCESS_H
#define SECMPI_RMA_ACCESS_H

#include "rma/window.h"

typedef struct {
  const void *buffer;
  int64_t count;
  secmpi_type *type; /* NULL if the call has no such data */
} secmpi_operand;

/* To swap, the value to compare follows the one that is given. */
typedef struct {
  secmpi_command_kind kind;
  int rank; /* or MPI_PROC_NULL */
  int64_t displacement;
  secmpi_operand given, target, taken; /* the target's has no buffer */
  MPI_Op op;
} secmpi_access;

/* Returns an MPI error class; after an error nothing has moved. `request` may be NULL. Waits only
 * if the target is far behind. */
int secmpi_access_start(secmpi_window *window, const secmpi_access *access, MPI_Request *request);

#endif
