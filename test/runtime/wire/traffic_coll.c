#include "support/persistent.h"
#include "support/test.h"
#include "wire/marker.h"
#include "wire/traffic.h"

#include <ctype.h>

enum form { BLOCKING, NON_BLOCKING, PERSISTENT };
enum { MOST_RANKS = 4, ROOT = 1 };

// Every block of `out` holds the marker, and reductions are bitwise ORs, so every block that a rank
// receives holds it too.
struct round {
  const struct traffic *traffic;
  enum form form;
  char *out, *in;
  traffic_count counts[MOST_RANKS];
  traffic_offset offsets[MOST_RANKS];
  MPI_Aint wide_offsets[MOST_RANKS];
  MPI_Datatype types[MOST_RANKS];
  MPI_Request request;
  char label[128];
};

static void begin(struct round *round, const char *name) {
  size_t bytes = (size_t)round->traffic->bytes * MOST_RANKS;
  if (round->form == NON_BLOCKING)
    snprintf(round->label, sizeof round->label, "I%c%s %s", tolower(name[0]), name + 1,
             round->traffic->name);
  else
    snprintf(round->label, sizeof round->label, "%s%s %s", name,
             round->form == PERSISTENT ? "_init" : "", round->traffic->name);
  marker_fill(round->out, bytes, round->label);
  memset(round->in, 0, bytes);
  round->request = MPI_REQUEST_NULL;
}

static void finish(struct round *round, int blocks) {
  if (round->form == PERSISTENT)
    CHECK_MPI(MPI_Start(&round->request));
  CHECK_MPI(MPI_Wait(&round->request, MPI_STATUS_IGNORE));
  if (round->form == PERSISTENT)
    CHECK_MPI(MPI_Request_free(&round->request));
  marker_check(round->in, (size_t)round->traffic->bytes * blocks, round->label);
}

// Runs one collective in the round's form. This rank then holds `blocks` blocks.
#define RUN(blocks, name, non_blocking, ...)                                                       \
  (begin(round, #name),                                                                            \
   CHECK_MPI(round->form == BLOCKING ? MPI_##name(__VA_ARGS__)                                     \
             : round->form == NON_BLOCKING                                                         \
                 ? MPI_##non_blocking(__VA_ARGS__, &round->request)                                \
                 : PERSISTENT_FORM(name)(__VA_ARGS__, MPI_INFO_NULL, &round->request)),            \
   finish(round, blocks))

static void move(struct round *round) {
  MPI_Comm comm = round->traffic->comm;
  MPI_Datatype byte = MPI_BYTE, *types = round->types;
  int n = round->traffic->bytes;
  traffic_count *counts = round->counts;
  traffic_offset *at = round->offsets;
  int all = round->traffic->size, root = round->traffic->rank == ROOT;
  char *out = round->out, *in = round->in;
  RUN(!root, Bcast, Ibcast, root ? out : in, n, byte, ROOT, comm);
  RUN(root ? all : 0, Gather, Igather, out, n, byte, in, n, byte, ROOT, comm);
  RUN(root ? all : 0, Gatherv, Igatherv, out, n, byte, in, counts, at, byte, ROOT, comm);
  RUN(1, Scatter, Iscatter, out, n, byte, in, n, byte, ROOT, comm);
  RUN(1, Scatterv, Iscatterv, out, counts, at, byte, in, n, byte, ROOT, comm);
  RUN(all, Allgather, Iallgather, out, n, byte, in, n, byte, comm);
  RUN(all, Allgatherv, Iallgatherv, out, n, byte, in, counts, at, byte, comm);
  RUN(all, Alltoall, Ialltoall, out, n, byte, in, n, byte, comm);
  RUN(all, Alltoallv, Ialltoallv, out, counts, at, byte, in, counts, at, byte, comm);
  RUN(all, Alltoallw, Ialltoallw, out, counts, at, types, in, counts, at, types, comm);
}

static void reduce(struct round *round) {
  MPI_Comm comm = round->traffic->comm;
  MPI_Datatype byte = MPI_BYTE;
  int n = round->traffic->bytes, rank = round->traffic->rank;
  char *out = round->out, *in = round->in;
  RUN(rank == ROOT, Reduce, Ireduce, out, in, n, byte, MPI_BOR, ROOT, comm);
  RUN(1, Allreduce, Iallreduce, out, in, n, byte, MPI_BOR, comm);
  RUN(1, Reduce_scatter, Ireduce_scatter, out, in, round->counts, byte, MPI_BOR, comm);
  RUN(1, Reduce_scatter_block, Ireduce_scatter_block, out, in, n, byte, MPI_BOR, comm);
  RUN(1, Scan, Iscan, out, in, n, byte, MPI_BOR, comm);
  RUN(rank > 0, Exscan, Iexscan, out, in, n, byte, MPI_BOR, comm);
}

static void neighbours(struct round *round, MPI_Comm ring) {
  MPI_Datatype byte = MPI_BYTE, *types = round->types;
  MPI_Aint *wide = round->wide_offsets;
  int n = round->traffic->bytes;
  traffic_count *counts = round->counts;
  traffic_offset *at = round->offsets;
  char *out = round->out, *in = round->in;
  RUN(2, Neighbor_allgather, Ineighbor_allgather, out, n, byte, in, n, byte, ring);
  RUN(2, Neighbor_allgatherv, Ineighbor_allgatherv, out, n, byte, in, counts, at, byte, ring);
  RUN(2, Neighbor_alltoall, Ineighbor_alltoall, out, n, byte, in, n, byte, ring);
  RUN(2, Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, at, byte, in, counts, at, byte,
      ring);
  RUN(2, Neighbor_alltoallw, Ineighbor_alltoallw, out, counts, wide, types, in, counts, wide, types,
      ring);
}

void traffic_collectives(const struct traffic *traffic) {
  MPI_Comm ring;
  CHECK_MPI(MPI_Cart_create(traffic->comm, 1, &traffic->size, (int[]){true}, false, &ring));
  struct round round = {.traffic = traffic,
                        .out = test_alloc(traffic->bytes * MOST_RANKS),
                        .in = test_alloc(traffic->bytes * MOST_RANKS)};
  for (int i = 0; i < MOST_RANKS; i++) {
    round.counts[i] = traffic->bytes;
    round.wide_offsets[i] = round.offsets[i] = i * traffic->bytes;
    round.types[i] = MPI_BYTE;
  }
  for (round.form = BLOCKING; round.form <= PERSISTENT; round.form++) {
    move(&round);
    reduce(&round);
    neighbours(&round, ring);
  }
  free(round.out);
  free(round.in);
  CHECK_MPI(MPI_Comm_free(&ring));
}
