/* One message along each edge of the topology, all at once. Cost: a + d (o + n), for d neighbours
 * and blocks of n bytes. */
#include "coll/neighbors.h"

bool secmpi_neighborhood_of(const secmpi_comm *comm, secmpi_neighborhood *neighborhood) {
  int *sources = &neighborhood->source_count;
  int *targets = &neighborhood->target_count;
  SECMPI_NATIVE(PMPI_Topo_test(comm->native, &neighborhood->topology));
  if (neighborhood->topology == MPI_CART) {
    SECMPI_NATIVE(PMPI_Cartdim_get(comm->native, sources));
    *targets = *sources *= 2;
  } else if (neighborhood->topology == MPI_GRAPH) {
    SECMPI_NATIVE(PMPI_Graph_neighbors_count(comm->native, comm->rank, sources));
    *targets = *sources;
  } else if (neighborhood->topology == MPI_DIST_GRAPH) {
    int weighted = 0;
    SECMPI_NATIVE(PMPI_Dist_graph_neighbors_count(comm->native, sources, targets, &weighted));
  } else {
    return false;
  }
  return true;
}

/* The sources, and after them the targets. */
static const int *list_ranks(secmpi_schedule *schedule, secmpi_neighborhood neighborhood) {
  MPI_Comm native = schedule->comm->native;
  int in = neighborhood.source_count;
  int out = neighborhood.target_count;
  int *sources =
      (void *)secmpi_schedule_temporary(schedule, 2 * ((uint64_t)in + out) * sizeof *sources);
  int *targets = sources + in;
  int *weights = targets + out;
  if (neighborhood.topology == MPI_DIST_GRAPH) {
    SECMPI_NATIVE(
        PMPI_Dist_graph_neighbors(native, in, sources, weights, out, targets, weights + in));
    return sources;
  }
  if (neighborhood.topology == MPI_GRAPH)
    SECMPI_NATIVE(PMPI_Graph_neighbors(native, schedule->rank, in, sources));
  else
    for (int i = 0; i < in; i += 2)
      SECMPI_NATIVE(PMPI_Cart_shift(native, i / 2, 1, &sources[i], &sources[i + 1]));
  for (int i = 0; i < in; i++)
    targets[i] = sources[i];
  return sources;
}

void secmpi_neighbors_exchange(secmpi_schedule *schedule, secmpi_neighborhood neighborhood,
                               const secmpi_blocks *out, bool same, const secmpi_blocks *in) {
  const int *sources = list_ranks(schedule, neighborhood);
  const int *targets = sources + neighborhood.source_count;
  schedule->sends_empty = true;
  for (int i = 0; i < neighborhood.source_count; i++) {
    /* In a periodic dimension of one or two ranks both neighbours are one process. The block that
     * it sends first, downwards, is the one that comes from above. */
    int slot = neighborhood.topology == MPI_CART ? i ^ 1 : i;
    if (sources[slot] != MPI_PROC_NULL)
      secmpi_schedule_receive(schedule, sources[slot], secmpi_blocks_at(in, slot));
  }
  for (int i = 0; i < neighborhood.target_count; i++)
    if (targets[i] != MPI_PROC_NULL)
      secmpi_schedule_send(schedule, targets[i], secmpi_blocks_at(out, same ? 0 : i));
  secmpi_schedule_wait_all(schedule);
}
