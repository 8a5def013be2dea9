// A collective between two groups as the standard defines it, from the library's own messages.
#include "coll/trial.h"

struct block {
  char *at;
  int count;
  MPI_Datatype type;
};

static struct block block_of(const struct trial *trial, const struct side *side, int index) {
  if (!side->counts)
    return (struct block){side->buffer + extent_of(side->type) * side->count * index, side->count,
                          side->type};
  MPI_Aint unit = trial->kind == ALLTOALLW ? 1 : extent_of(side->type);
  return (struct block){side->buffer + unit * side->offsets[index], side->counts[index],
                        side->types[index]};
}

// Sends `out[i]` to each rank i of the other group, and receives `in[i]` from it. A block without
// an address is left out.
static void exchange(MPI_Comm comm, int peers, const struct block *out, const struct block *in) {
  MPI_Request requests[2 * MOST_BLOCKS];
  int count = 0;
  for (int i = 0; i < peers; i++) {
    if (in[i].at)
      CHECK_MPI(PMPI_Irecv(in[i].at, in[i].count, in[i].type, i, 0, comm, &requests[count++]));
    if (out[i].at)
      CHECK_MPI(PMPI_Isend(out[i].at, out[i].count, out[i].type, i, 0, comm, &requests[count++]));
  }
  for (int i = 0; i < count; i++)
    CHECK_MPI(PMPI_Wait(&requests[i], MPI_STATUS_IGNORE));
}

static void move(const struct trial *trial, int peers) {
  struct block out[MOST_BLOCKS] = {0};
  struct block in[MOST_BLOCKS] = {0};
  enum kind kind = trial->kind;
  bool gathers = kind == GATHER || kind == GATHERV;
  for (int i = 0; i < peers; i++) {
    if (kind >= ALLGATHER) {
      out[i] = block_of(trial, &trial->out, kind >= ALLTOALL ? i : 0);
      in[i] = block_of(trial, &trial->in, i);
    } else if (trial->root == MPI_ROOT && gathers) {
      in[i] = block_of(trial, &trial->in, i);
    } else if (trial->root == MPI_ROOT) {
      out[i] = kind == BCAST ? block_of(trial, &trial->in, 0) : block_of(trial, &trial->out, i);
    } else if (trial->root == i && gathers) {
      out[i] = block_of(trial, &trial->out, 0);
    } else if (trial->root == i) {
      in[i] = block_of(trial, &trial->in, 0);
    }
  }
  exchange(trial->comm, peers, out, in);
}

// How many elements the ranks of this group below `end` get.
static int elements_before(const struct trial *trial, int end) {
  int total = 0;
  for (int i = 0; i < end; i++)
    total += trial->in.counts ? trial->in.counts[i] : trial->in.count;
  return total;
}

static void reduce(const struct trial *trial, int peers) {
  struct block out[MOST_BLOCKS] = {0};
  struct block in[MOST_BLOCKS] = {0};
  int rank = 0;
  int size = 1;
  if (trial->kind >= REDUCE_SCATTER) {
    CHECK_MPI(MPI_Comm_rank(trial->comm, &rank));
    CHECK_MPI(MPI_Comm_size(trial->comm, &size));
  }
  int total = elements_before(trial, size);
  MPI_Datatype type = trial->in.type;
  bool receives = trial->kind != REDUCE || trial->root == MPI_ROOT;
  for (int i = 0; i < peers; i++) {
    if (trial->kind != REDUCE || trial->root == i)
      out[i] = (struct block){trial->out.buffer, total, type};
    if (receives)
      in[i] = (struct block){test_alloc(extent_of(type) * (size_t)total), total, type};
  }
  exchange(trial->comm, peers, out, in);
  if (!receives)
    return;
  for (int i = 1; i < peers; i++)
    CHECK_MPI(MPI_Reduce_local(in[i - 1].at, in[i].at, total, type, trial->op));
  CHECK_MPI(PMPI_Sendrecv(in[peers - 1].at + extent_of(type) * elements_before(trial, rank),
                          trial->in.count, type, 0, 0, trial->in.buffer, trial->in.count, type, 0,
                          0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  for (int i = 0; i < peers; i++)
    free(in[i].at);
}

void trial_define(const struct trial *trial) {
  int peers = 0;
  CHECK_MPI(MPI_Comm_remote_size(trial->comm, &peers));
  if (trial->kind >= REDUCE)
    reduce(trial, peers);
  else if (trial->kind != BARRIER)
    move(trial, peers);
}
