/* Which MPI function a symbol stands for, in any of its C and Fortran spellings. */
#ifndef SECMPI_CHECK_NAMES_H
#define SECMPI_CHECK_NAMES_H

#include <stdbool.h>

typedef enum {
  SECMPI_CLASS_PLAIN,
  SECMPI_CLASS_TRACKED,
  SECMPI_CLASS_SEALED,
  SECMPI_CLASS_REFUSED,
  SECMPI_CLASS_UNKNOWN /* spelled like a C function of MPI, but not in the call table */
} secmpi_class;

typedef struct {
  const char *symbol;
  const char *function; /* "MPI_Send" */
  secmpi_class class;
  bool direct;    /* PMPI_Send and its like, which go past the runtime */
  bool renamed;   /* secmpi_Send, as the plugin leaves it */
  bool fortran;   /* mpi_send_, mpi_send_f08_ and the rest */
  bool ambiguous; /* mpi_init, MPI_TEST: C code also has such names for functions of its own */
} secmpi_name;

/* False for a symbol that is no MPI function or only a plain one. `name` points into `symbol`. */
bool secmpi_name_parse(const char *symbol, secmpi_name *name);

/* Whether calling it sends anything of the program's to another rank. */
bool secmpi_name_communicates(const secmpi_name *name);

#endif
