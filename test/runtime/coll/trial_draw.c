// Random arguments for a collective: what ranks must agree on comes from the seed alone, and the
// rest (types, gaps, the order of blocks) from the seed and the rank.
#include "coll/trial.h"

// Data that is moved comes in units of six ints, which each layout spells in its own way.
enum { UNIT_INTS = 6, UNIT_BYTES = UNIT_INTS * sizeof(int), LAYOUTS = 6, REDUCERS = 9, GUARD = 64 };

static struct layout {
  MPI_Datatype type;
  int per_unit;
} layouts[LAYOUTS];

static struct reducer {
  MPI_Datatype type;
  MPI_Op op;
} reducers[REDUCERS];

static MPI_Datatype map_type, spaced_map_type;
static MPI_Op compose_op, add_op;

// Where the two words of an element of either map type lie, counted in words.
struct words {
  size_t first, second, stride;
};

static struct words words_of(MPI_Datatype type) {
  return extent_of(type) == 2 * sizeof(uint32_t) ? (struct words){0, 1, 2}
                                                 : (struct words){1, 3, 5};
}

// NOLINTBEGIN(readability-non-const-parameter): MPI_User_function
void compose_maps(void *in, void *inout, int *count, MPI_Datatype *type) {
  struct words at = words_of(*type);
  const uint32_t *left = in;
  uint32_t *right = inout;
  for (int i = 0; i < *count; i++, left += at.stride, right += at.stride) {
    right[at.second] += right[at.first] * left[at.second];
    right[at.first] *= left[at.first];
  }
}

static void add_words(void *in, void *inout, int *count, MPI_Datatype *type) {
  struct words at = words_of(*type);
  const uint32_t *left = in;
  uint32_t *right = inout;
  for (int i = 0; i < *count; i++, left += at.stride, right += at.stride) {
    right[at.first] += left[at.first];
    right[at.second] += left[at.second];
  }
}
// NOLINTEND(readability-non-const-parameter)

// Single items at `places`, in elements of `extent` items.
static MPI_Datatype pick(MPI_Datatype item, int count, const int *places, int extent) {
  MPI_Datatype picked = MPI_DATATYPE_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  CHECK_MPI(MPI_Type_create_indexed_block(count, 1, places, item, &picked));
  CHECK_MPI(MPI_Type_create_resized(picked, 0, (MPI_Aint)(extent * extent_of(item)), &type));
  CHECK_MPI(MPI_Type_free(&picked));
  CHECK_MPI(MPI_Type_commit(&type));
  return type;
}

void trial_types_start(void) {
  layouts[0] = (struct layout){MPI_INT, 6};
  layouts[1] = (struct layout){pick(MPI_INT, 3, (int[]){0, 1, 2}, 3), 2};
  layouts[2] = (struct layout){pick(MPI_INT, 2, (int[]){0, 2}, 3), 3};
  layouts[3] = (struct layout){pick(MPI_INT, 2, (int[]){1, 0}, 2), 3}; // no gap, but out of order
  layouts[4] = (struct layout){pick(MPI_INT, 6, (int[]){2, 3, 4, 5, 6, 7}, 6), 1}; // starts late
  layouts[5] = (struct layout){pick(MPI_INT, 6, (int[]){0, 1, 2, 3, 4, 5}, 7), 1}; // padded

  map_type = pick(MPI_UINT32_T, 2, (int[]){0, 1}, 2);
  spaced_map_type = pick(MPI_UINT32_T, 2, (int[]){1, 3}, 5);
  CHECK_MPI(MPI_Op_create(compose_maps, 0, &compose_op));
  CHECK_MPI(MPI_Op_create(add_words, 1, &add_op));
  const struct reducer all[REDUCERS] = {
      {MPI_DOUBLE, MPI_SUM},         {MPI_UNSIGNED, MPI_PROD},      {MPI_LONG_LONG, MPI_MAX},
      {MPI_UNSIGNED_CHAR, MPI_BXOR}, {MPI_DOUBLE_INT, MPI_MAXLOC},  {MPI_SHORT_INT, MPI_MINLOC},
      {map_type, compose_op},        {spaced_map_type, compose_op}, {spaced_map_type, add_op}};
  memcpy(reducers, all, sizeof all);
}

void trial_types_stop(void) {
  for (int i = 1; i < LAYOUTS; i++)
    CHECK_MPI(MPI_Type_free(&layouts[i].type));
  CHECK_MPI(MPI_Type_free(&map_type));
  CHECK_MPI(MPI_Type_free(&spaced_map_type));
  CHECK_MPI(MPI_Op_free(&compose_op));
  CHECK_MPI(MPI_Op_free(&add_op));
}

struct drawing {
  struct trial trial;
  uint64_t seed;
  struct test_random shared, own;
  int rank, size, remote_size;
  bool inter, is_root, has_block;
  int group; // 0 or 1 on an intercommunicator
  int source_count, target_count;
  int sources[MOST_BLOCKS], targets[MOST_BLOCKS];
};

static void find_neighbors(struct drawing *d) {
  MPI_Comm comm = d->trial.comm;
  int topology = MPI_UNDEFINED;
  int weights[MOST_BLOCKS];
  CHECK_MPI(MPI_Topo_test(comm, &topology));
  if (topology == MPI_DIST_GRAPH) {
    CHECK_MPI(MPI_Dist_graph_neighbors_count(comm, &d->source_count, &d->target_count, weights));
    CHECK_MPI(MPI_Dist_graph_neighbors(comm, d->source_count, d->sources, weights, d->target_count,
                                       d->targets, weights));
    return;
  }
  if (topology == MPI_GRAPH) {
    CHECK_MPI(MPI_Graph_neighbors_count(comm, d->rank, &d->source_count));
    CHECK_MPI(MPI_Graph_neighbors(comm, d->rank, d->source_count, d->sources));
  } else {
    CHECK_MPI(MPI_Cartdim_get(comm, &d->source_count));
    d->source_count *= 2;
    for (int i = 0; i < d->source_count; i += 2)
      CHECK_MPI(MPI_Cart_shift(comm, i / 2, 1, &d->sources[i], &d->sources[i + 1]));
  }
  d->target_count = d->source_count;
  memcpy(d->targets, d->sources, sizeof d->sources);
}

static int first_world_rank(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group *)) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  int rank = 0;
  CHECK_MPI(get_group(comm, &group));
  CHECK_MPI(MPI_Comm_group(MPI_COMM_WORLD, &world));
  CHECK_MPI(MPI_Group_translate_ranks(group, 1, (int[]){0}, world, &rank));
  CHECK_MPI(MPI_Group_free(&group));
  CHECK_MPI(MPI_Group_free(&world));
  return rank;
}

static void find_roles(struct drawing *d) {
  MPI_Comm comm = d->trial.comm;
  int inter = 0;
  CHECK_MPI(MPI_Comm_rank(comm, &d->rank));
  CHECK_MPI(MPI_Comm_size(comm, &d->size));
  CHECK_MPI(MPI_Comm_test_inter(comm, &inter));
  d->inter = inter;
  d->remote_size = d->size;
  if (inter) {
    CHECK_MPI(MPI_Comm_remote_size(comm, &d->remote_size));
    d->group =
        first_world_rank(comm, MPI_Comm_group) > first_world_rank(comm, MPI_Comm_remote_group);
  }
  bool in_root_group = test_random_below(&d->shared, 2) == (size_t)d->group || !inter;
  int root = (int)test_random_below(&d->shared, in_root_group ? d->size : d->remote_size);
  d->is_root = in_root_group && root == d->rank;
  d->has_block = !inter || !in_root_group;
  d->trial.root = d->has_block ? root : d->is_root ? MPI_ROOT : MPI_PROC_NULL;
  d->source_count = d->target_count = d->remote_size;
  for (int i = 0; i < d->remote_size; i++)
    d->sources[i] = d->targets[i] = i;
  if (d->trial.kind >= NEIGHBOR_ALLGATHER)
    find_neighbors(d);
}

// Between 0 and 2 * mean, and often 0; the same on every rank for the same `a` and `b`.
static int vary(const struct drawing *d, int mean, int a, int b) {
  struct test_random random = {d->seed * 1000003 + (uint64_t)a * 1009 + (uint64_t)b};
  return test_random_below(&random, 5) ? (int)test_random_below(&random, 2 * (size_t)mean + 1) : 0;
}

static void allocate(struct side *side, size_t bytes) {
  side->bytes = bytes + GUARD;
  side->buffer = test_alloc(side->bytes);
}

// Contiguous data is what most programs have, and takes other paths, so it comes up more often.
static struct layout draw_layout(struct drawing *d) {
  return layouts[test_random_below(&d->own, 2) ? 0 : test_random_below(&d->own, LAYOUTS)];
}

static void draw_equal(struct drawing *d, struct side *side, int blocks, int units) {
  struct layout layout = draw_layout(d);
  side->type = layout.type;
  side->count = units * layout.per_unit;
  allocate(side, (size_t)blocks * side->count * extent_of(layout.type));
}

// Blocks in a turned order, with gaps between them.
static void draw_varying(struct drawing *d, struct side *side, int blocks, const int *units) {
  bool typed = d->trial.kind == ALLTOALLW || d->trial.kind == NEIGHBOR_ALLTOALLW;
  struct layout layout = draw_layout(d);
  side->type = layout.type;
  side->counts = test_alloc(MOST_BLOCKS * sizeof(int));
  side->offsets = test_alloc(MOST_BLOCKS * sizeof(int));
  side->wide_offsets = test_alloc(MOST_BLOCKS * sizeof(MPI_Aint));
  side->types = test_alloc(MOST_BLOCKS * sizeof(MPI_Datatype));
  size_t end = 0;
  int turn = (int)test_random_below(&d->own, MOST_BLOCKS);
  for (int n = 0; n < blocks; n++) {
    int i = (n + turn) % blocks;
    layout = typed ? draw_layout(d) : layout;
    size_t extent = extent_of(layout.type);
    end += (typed + test_random_below(&d->own, 2)) * (typed ? UNIT_BYTES : extent);
    side->types[i] = layout.type;
    side->counts[i] = units[i] * layout.per_unit;
    side->offsets[i] = (int)(typed ? end : end / extent);
    side->wide_offsets[i] = (MPI_Aint)end;
    end += (size_t)side->counts[i] * extent;
  }
  allocate(side, end);
}

static void draw_rooted(struct drawing *d, struct side *one, struct side *all, bool varying,
                        int mean) {
  int units[MOST_BLOCKS];
  for (int i = 0; i < d->remote_size; i++)
    units[i] = vary(d, mean, i, 0);
  d->trial.in_place &= d->is_root;
  if (d->has_block && !d->trial.in_place)
    draw_equal(d, one, 1, varying ? vary(d, mean, d->rank, 0) : mean);
  if (d->is_root && varying)
    draw_varying(d, all, d->remote_size, units);
  else if (d->is_root)
    draw_equal(d, all, d->remote_size, mean);
}

// The groups of an intercommunicator send blocks of different sizes.
static int group_mean(const struct drawing *d, int mean, bool remote) {
  return mean + (d->inter && d->group != remote);
}

static void draw_allgather(struct drawing *d, bool varying, int mean) {
  int own = group_mean(d, mean, false);
  int theirs = group_mean(d, mean, true);
  int units[MOST_BLOCKS];
  for (int i = 0; i < d->source_count; i++)
    units[i] = vary(d, theirs, d->sources[i], 0);
  if (!d->trial.in_place)
    draw_equal(d, &d->trial.out, 1, varying ? vary(d, own, d->rank, 0) : own);
  if (varying)
    draw_varying(d, &d->trial.in, d->source_count, units);
  else
    draw_equal(d, &d->trial.in, d->source_count, theirs);
}

static int edge_units(const struct drawing *d, int mean, int from, int to) {
  return d->trial.in_place && from > to ? vary(d, mean, to, from) : vary(d, mean, from, to);
}

static void draw_alltoall(struct drawing *d, bool varying, int mean) {
  int own = group_mean(d, mean, false);
  int theirs = group_mean(d, mean, true);
  int sent[MOST_BLOCKS];
  int received[MOST_BLOCKS];
  for (int i = 0; i < d->target_count; i++)
    sent[i] = edge_units(d, own, d->rank, d->targets[i]);
  for (int i = 0; i < d->source_count; i++)
    received[i] = edge_units(d, theirs, d->sources[i], d->rank);
  if (varying)
    draw_varying(d, &d->trial.in, d->source_count, received);
  else
    draw_equal(d, &d->trial.in, d->source_count, theirs);
  if (varying && !d->trial.in_place)
    draw_varying(d, &d->trial.out, d->target_count, sent);
  else if (!d->trial.in_place)
    draw_equal(d, &d->trial.out, d->target_count, own);
}

// Cuts `total` at random places. Each group of an intercommunicator cuts the same total.
static void draw_shares(const struct drawing *d, int *counts, int total) {
  for (int i = 0; i < d->size; i++) {
    int share = vary(d, total / (d->size - i) + 1, i, d->group);
    counts[i] = i + 1 < d->size && share < total ? share : total;
    total -= counts[i];
  }
}

static void draw_reduction(struct drawing *d, size_t bytes) {
  struct trial *trial = &d->trial;
  struct reducer reducer = reducers[test_random_below(&d->shared, REDUCERS)];
  int size = 0;
  CHECK_MPI(MPI_Type_size(reducer.type, &size));
  int total = (int)((bytes + size - 1) / size);
  int kept = trial->in.count = total;
  trial->in.type = reducer.type;
  trial->op = reducer.op;
  if (trial->kind == REDUCE_SCATTER_BLOCK) {
    int multiple = d->inter ? d->size * d->remote_size : d->size;
    total = (total + multiple - 1) / multiple * multiple;
    kept = trial->in.count = total / d->size;
  } else if (trial->kind == REDUCE_SCATTER) {
    trial->in.counts = test_alloc(MOST_BLOCKS * sizeof(int));
    draw_shares(d, trial->in.counts, total);
    kept = trial->in.count = trial->in.counts[d->rank];
  }
  bool rooted = trial->kind == REDUCE;
  trial->in_place &= !rooted || d->is_root;
  if (!trial->in_place && (!rooted || d->has_block))
    allocate(&trial->out, total * extent_of(reducer.type));
  if (!rooted || d->is_root)
    allocate(&trial->in, (trial->in_place ? total : kept) * extent_of(reducer.type));
}

struct trial trial_draw(enum kind kind, MPI_Comm comm, size_t bytes, uint64_t seed) {
  // Arguments that the call must ignore stay null, or as null as MPI lets them be.
  const struct side unused = {.type = MPI_INT};
  struct drawing d = {.trial = {.kind = kind, .comm = comm, .out = unused, .in = unused},
                      .seed = seed,
                      .shared = {seed},
                      .own = {seed * 131 + (uint64_t)test_rank + 1}};
  find_roles(&d);
  d.trial.in_place =
      !test_random_below(&d.shared, 3) && !d.inter && kind > BCAST && kind < NEIGHBOR_ALLGATHER;
  int mean = (int)((bytes + UNIT_BYTES - 1) / UNIT_BYTES);
  if (kind == BCAST)
    draw_equal(&d, &d.trial.in, 1, mean);
  else if (kind == GATHER || kind == GATHERV)
    draw_rooted(&d, &d.trial.out, &d.trial.in, kind == GATHERV, mean);
  else if (kind == SCATTER || kind == SCATTERV)
    draw_rooted(&d, &d.trial.in, &d.trial.out, kind == SCATTERV, mean);
  else if (kind == ALLGATHER || kind == NEIGHBOR_ALLGATHER)
    draw_allgather(&d, false, mean);
  else if (kind == ALLGATHERV || kind == NEIGHBOR_ALLGATHERV)
    draw_allgather(&d, true, mean);
  else if (kind >= REDUCE && kind <= EXSCAN)
    draw_reduction(&d, bytes);
  else if (kind != BARRIER)
    draw_alltoall(&d, kind != ALLTOALL && kind != NEIGHBOR_ALLTOALL, mean);
  return d.trial;
}

static void free_side(struct side *side) {
  free(side->buffer);
  free(side->counts);
  free(side->offsets);
  free(side->wide_offsets);
  free((void *)side->types);
}

void trial_free(struct trial *trial) {
  free_side(&trial->out);
  free_side(&trial->in);
}

static void fill_side(const struct side *side, MPI_Datatype type, uint64_t seed) {
  test_fill(side->buffer, side->bytes, seed);
  if (type != MPI_DOUBLE && type != MPI_DOUBLE_INT)
    return;
  size_t stride = extent_of(type);
  for (size_t at = 0; at + stride <= side->bytes; at += stride) {
    double small = side->buffer[at];
    memcpy(side->buffer + at, &small, sizeof small);
  }
}

void trial_fill(const struct trial *trial, uint64_t seed) {
  struct test_random random = {seed * MOST_BLOCKS + (uint64_t)test_rank};
  fill_side(&trial->out, trial->in.type, test_random_next(&random));
  fill_side(&trial->in, trial->in.type, test_random_next(&random));
}

size_t trial_defined_bytes(const struct trial *trial) {
  int rank = 0;
  CHECK_MPI(MPI_Comm_rank(trial->comm, &rank));
  if (trial->kind == EXSCAN && rank == 0)
    return 0;
  if (trial->in_place && (trial->kind == REDUCE_SCATTER || trial->kind == REDUCE_SCATTER_BLOCK))
    return (size_t)trial->in.count * extent_of(trial->in.type);
  return trial->in.bytes;
}
