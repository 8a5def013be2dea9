// One collective call with all its arguments, drawn from a seed, and the ways to make it.
#ifndef SECMPI_TEST_COLL_TRIAL_H
#define SECMPI_TEST_COLL_TRIAL_H

#include "support/persistent.h"
#include "support/test.h"

// clang-format off
enum kind {
  BARRIER, BCAST, GATHER, GATHERV, SCATTER, SCATTERV, ALLGATHER, ALLGATHERV,
  ALLTOALL, ALLTOALLV, ALLTOALLW,
  REDUCE, ALLREDUCE, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK, SCAN, EXSCAN,
  NEIGHBOR_ALLGATHER, NEIGHBOR_ALLGATHERV, NEIGHBOR_ALLTOALL, NEIGHBOR_ALLTOALLV,
  NEIGHBOR_ALLTOALLW, KINDS
};
// clang-format on

// The last two are the MPI library's own calls.
enum form { BLOCKING, NON_BLOCKING, PERSISTENT, NATIVE, NATIVE_NON_BLOCKING };

enum { MOST_BLOCKS = 64 };

// What a call sends, or what it receives. Bcast has only the latter.
struct side {
  char *buffer;
  size_t bytes;
  int count;
  MPI_Datatype type;
  int *counts, *offsets;
  MPI_Aint *wide_offsets;
  MPI_Datatype *types;
};

struct trial {
  enum kind kind;
  MPI_Comm comm;
  int root;
  MPI_Op op;
  bool in_place;
  struct side out, in;
};

const char *trial_name(enum kind kind);

// Makes the call and returns its result. `request` is for the forms that have one.
int trial_call(const struct trial *trial, enum form form, MPI_Request *request);

// Makes it in that form, and sees it finished.
void trial_complete(const struct trial *trial, enum form form);

// Gives the result of a call on an intercommunicator without any collective.
void trial_define(const struct trial *trial);

void trial_types_start(void);
void trial_types_stop(void);

// All ranks pass the same seed. A block, or a reduction's vector, has about `bytes`.
struct trial trial_draw(enum kind kind, MPI_Comm comm, size_t bytes, uint64_t seed);
void trial_free(struct trial *trial);

// Fills both buffers, gaps included, with values that the operator combines without rounding.
void trial_fill(const struct trial *trial, uint64_t seed);

// How many bytes of the receive buffer MPI defines after the call.
size_t trial_defined_bytes(const struct trial *trial);

// Composes maps x -> a x + b, each two uint32_t: associative, and not commutative.
void compose_maps(void *in, void *inout, int *count, MPI_Datatype *type);

#endif
