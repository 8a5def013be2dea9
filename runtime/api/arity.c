#include "api/arity.h"

#include "job/comm.h"

typedef struct {
  int rank, local, remote;
  bool inter;
} shape;

static shape shape_of(MPI_Comm native) {
  shape found = {0};
  secmpi_lock();
  const secmpi_comm *comm = secmpi_comm_find(native);
  if (comm)
    found = (shape){comm->rank, comm->local->size, comm->remote->size, comm->inner != NULL};
  secmpi_unlock();
  return found;
}

int secmpi_arity_local(MPI_Comm comm) {
  return shape_of(comm).local;
}

int secmpi_arity_remote(MPI_Comm comm) {
  return shape_of(comm).remote;
}

int secmpi_arity_at_root(MPI_Comm comm, int root) {
  shape found = shape_of(comm);
  return root == (found.inter ? MPI_ROOT : found.rank) ? found.remote : 0;
}

static int degree(MPI_Comm comm, bool outgoing) {
  shape found = shape_of(comm);
  int topology = MPI_UNDEFINED, in = 0, out = 0, weighted;
  if (found.local)
    SECMPI_NATIVE(PMPI_Topo_test(comm, &topology));
  if (topology == MPI_CART) {
    SECMPI_NATIVE(PMPI_Cartdim_get(comm, &in));
    return 2 * in;
  }
  if (topology == MPI_GRAPH) {
    SECMPI_NATIVE(PMPI_Graph_neighbors_count(comm, found.rank, &in));
    return in;
  }
  if (topology == MPI_DIST_GRAPH)
    SECMPI_NATIVE(PMPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted));
  return outgoing ? out : in;
}

int secmpi_arity_sources(MPI_Comm comm) {
  return degree(comm, false);
}

int secmpi_arity_destinations(MPI_Comm comm) {
  return degree(comm, true);
}
