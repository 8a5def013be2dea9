/* Neighbourhood collectives. */
#ifndef SECMPI_COLL_NEIGHBORS_H
#define SECMPI_COLL_NEIGHBORS_H

#include "coll/schedule.h"

typedef struct {
  int topology; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
  int source_count, target_count;
} secmpi_neighborhood;

/* False if the communicator has no topology. */
bool secmpi_neighborhood_of(const secmpi_comm *comm, secmpi_neighborhood *neighborhood);

/* Sends block i of `out` to target i, or block 0 to all if `same`; receives block i of `in` from
 * source i. */
void secmpi_neighbors_exchange(secmpi_schedule *schedule, secmpi_neighborhood neighborhood,
                               const secmpi_blocks *out, bool same, const secmpi_blocks *in);

#endif
