// Every collective against the MPI library's own, with seeded counts, types, roots and operators.
// Whole buffers are compared, so a write to a gap, past the end or to the send buffer fails too.
#include "coll/trial.h"

// Sizes between the switches of runtime/coll/cost.c and of the engine, up to several windows of
// segments. Each is stretched at random by up to a quarter.
static const size_t sizes[] = {0, 1, 100, 700, 3000, 4100, 14000, 50000, 140000, 450000, 1500000};

enum { EVERY_FORM_UP_TO = 4100, BLOCKS_BYTES_MAX = 2 << 20 };

static struct test_random draws;

// What the native call leaves in the buffers.
struct outcome {
  char *out, *in;
};

static char *copy_of(const struct side *side) {
  char *copy = test_alloc(side->bytes);
  return side->bytes ? memcpy(copy, side->buffer, side->bytes) : copy;
}

// Steps round two faults of Open MPI 4.1. Between groups, its blocking Gatherv and Scatterv need
// one type on all ranks. On one rank, its Alltoallw takes the offsets for elements.
// Between groups, MPICH 5.0 is no reference at all: its calls hang, or disagree with each other.
static int call_native(const struct trial *trial) {
  const struct side *out = &trial->out;
  const struct side *in = &trial->in;
  int size = 0;
  int inter = 0;
  CHECK_MPI(MPI_Comm_size(trial->comm, &size));
  CHECK_MPI(MPI_Comm_test_inter(trial->comm, &inter));
  if (inter) {
#ifdef OPEN_MPI
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_MPI(trial_call(trial, NATIVE_NON_BLOCKING, &request));
    return PMPI_Wait(&request, MPI_STATUS_IGNORE);
#else
    trial_define(trial);
    return MPI_SUCCESS;
#endif
  }
  if (trial->kind != ALLTOALLW || trial->in_place || size > 1)
    return trial_call(trial, NATIVE, NULL);
  return PMPI_Sendrecv(out->buffer + *out->offsets, *out->counts, *out->types, 0, 0,
                       in->buffer + *in->offsets, *in->counts, *in->types, 0, 0, trial->comm,
                       MPI_STATUS_IGNORE);
}

static struct outcome run_native(const struct trial *trial, uint64_t seed) {
  trial_fill(trial, seed);
  char *out = copy_of(&trial->out);
  CHECK_MPI(call_native(trial));
  struct outcome outcome = {out, copy_of(&trial->in)};
  trial_fill(trial, seed);
  return outcome;
}

static void check_outcome(const struct trial *trial, struct outcome expected, enum form form) {
  size_t defined = trial_defined_bytes(trial);
  if (defined && memcmp(trial->in.buffer, expected.in, defined) != 0) {
    size_t at = 0;
    while (trial->in.buffer[at] == expected.in[at])
      at++;
    FAIL("%s (form %d, root %d, in place %d) differs at byte %zu of %zu", trial_name(trial->kind),
         form, trial->root, trial->in_place, at, defined);
  }
  if (trial->out.bytes && memcmp(trial->out.buffer, expected.out, trial->out.bytes) != 0)
    FAIL("%s changed its send buffer", trial_name(trial->kind));
  free(expected.out);
  free(expected.in);
}

static void compare(enum kind kind, MPI_Comm comm, size_t bytes, enum form form) {
  uint64_t seed = test_random_next(&draws);
  struct trial trial = trial_draw(kind, comm, bytes, seed);
  MPI_Request request = MPI_REQUEST_NULL;
  if (form == PERSISTENT)
    CHECK_MPI(trial_call(&trial, form, &request));
  for (int round = 0; round < (form == PERSISTENT ? 2 : 1); round++) {
    struct outcome expected = run_native(&trial, seed + round);
    CHECK_MPI(form == PERSISTENT ? MPI_Start(&request) : trial_call(&trial, form, &request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    check_outcome(&trial, expected, form);
  }
  if (form == PERSISTENT)
    CHECK_MPI(MPI_Request_free(&request));
  trial_free(&trial);
}

// Runs the kinds from `first` to `last` at every `stride`-th size up to `largest`.
static void sweep(MPI_Comm comm, enum kind first, enum kind last, size_t largest, size_t stride) {
  for (enum kind kind = first; kind <= last; kind++) {
    bool one_vector = kind == BCAST || (kind >= REDUCE && kind <= EXSCAN);
    size_t most = one_vector ? SIZE_MAX : BLOCKS_BYTES_MAX / (size_t)test_size;
    for (size_t i = test_random_below(&draws, stride);
         i < TEST_LENGTH(sizes) && sizes[i] <= largest && sizes[i] <= most; i += stride) {
      enum form form = (enum form)test_random_below(&draws, NATIVE);
      for (int run = 0; run < (sizes[i] <= EVERY_FORM_UP_TO && stride == 1 ? 3 : 1); run++)
        compare(kind, comm, sizes[i] + test_random_below(&draws, sizes[i] / 4 + 1),
                (form + run) % NATIVE);
    }
  }
}

static void begin(uint64_t stream) {
  draws = test_random_start(stream * MOST_BLOCKS + (uint64_t)test_size);
  trial_types_start();
}

static void end(MPI_Comm comm) {
  if (comm != MPI_COMM_WORLD)
    CHECK_MPI(MPI_Comm_free(&comm));
  trial_types_stop();
}

static void world(void) {
  begin(1);
  sweep(MPI_COMM_WORLD, BARRIER, EXSCAN, SIZE_MAX, 1);
  end(MPI_COMM_WORLD);
}

// The algorithms for long reductions differ with the operator, the root and MPI_IN_PLACE.
static void long_reductions(void) {
  begin(2);
  for (int run = 0; run < 6; run++)
    for (enum kind kind = REDUCE; kind <= EXSCAN; kind++)
      compare(kind, MPI_COMM_WORLD, 100000 + test_random_below(&draws, 200000), run % NATIVE);
  end(MPI_COMM_WORLD);
}

// Long enough to be forwarded as ciphertext or pinned, and to reuse every buffer on the way.
static void relayed(void) {
  if (test_size > 5)
    return;
  begin(11);
  compare(BCAST, MPI_COMM_WORLD, 5000000, test_size % NATIVE);
  compare(ALLGATHERV, MPI_COMM_WORLD, 1000000, (test_size + 1) % NATIVE);
  compare(ALLGATHER, MPI_COMM_WORLD, 1100000, (test_size + 2) % NATIVE);
  end(MPI_COMM_WORLD);
}

// Reversed, and one rank short: no rank is its world rank, and the size is another.
static void reordered(void) {
  MPI_Comm comm = MPI_COMM_NULL;
  CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, test_rank == 1, -test_rank, &comm));
  begin(3);
  sweep(comm, BARRIER, EXSCAN, 450000, 3);
  end(comm);
}

// Two parts of the world, each in a random order. If the ranks lie on unequal hosts, each draw
// places the parts in another way.
static void random_placements(void) {
  for (uint64_t draw = 0; draw < 6; draw++) {
    struct test_random own = test_random_start(draw * MOST_BLOCKS + (uint64_t)test_rank);
    int part = test_random_below(&own, draw + 2) == 0;
    MPI_Comm comm = MPI_COMM_NULL;
    CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, part, (int)test_random_below(&own, 1000), &comm));
    begin(200 + draw);
    sweep(comm, BARRIER, REDUCE_SCATTER_BLOCK, 450000, 4);
    end(comm);
  }
}

static void between(int first_group_size, size_t largest) {
  bool second = test_rank >= first_group_size;
  MPI_Comm local = MPI_COMM_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, second, -test_rank, &local));
  CHECK_MPI(MPI_Intercomm_create(local, 0, MPI_COMM_WORLD,
                                 (second ? first_group_size : test_size) - 1, 0, &comm));
  CHECK_MPI(MPI_Comm_free(&local));
  begin(100 + (uint64_t)first_group_size);
  sweep(comm, BARRIER, REDUCE_SCATTER_BLOCK, largest, 2);
  end(comm);
}

static void intercommunicators(void) {
  between(1, 3000);
  between(test_size * 2 / 3, 450000);
}

static void around(MPI_Comm comm, uint64_t stream) {
  begin(stream);
  sweep(comm, NEIGHBOR_ALLGATHER, NEIGHBOR_ALLTOALLW, 140000, 2);
  end(comm);
}

static void cartesian(void) {
  int lengths[3] = {0, 0, 0};
  MPI_Comm comm = MPI_COMM_NULL;
  CHECK_MPI(MPI_Dims_create(test_size, 3, lengths));
  CHECK_MPI(MPI_Cart_create(MPI_COMM_WORLD, 3, lengths, (int[]){1, 0, 1}, 0, &comm));
  around(comm, 4);
}

// A ring, with an edge from each rank to itself.
static void graph(void) {
  int ends[MOST_BLOCKS];
  int edges[MOST_BLOCKS][3];
  for (int i = 0; i < test_size; i++) {
    ends[i] = 3 * (i + 1);
    edges[i][0] = (i + 1) % test_size;
    edges[i][1] = i;
    edges[i][2] = (i + test_size - 1) % test_size;
  }
  MPI_Comm comm = MPI_COMM_NULL;
  CHECK_MPI(MPI_Graph_create(MPI_COMM_WORLD, test_size, ends, (int *)edges, 0, &comm));
  around(comm, 5);
}

// Each rank sends twice to the next and once to each later one, so some ranks lack a side.
static void distributed_graph(void) {
  int sources[MOST_BLOCKS + 1] = {test_rank - 1};
  int targets[MOST_BLOCKS + 1] = {test_rank + 1};
  int weights[MOST_BLOCKS + 1] = {0};
  int in = test_rank > 0;
  int out = test_rank + 1 < test_size;
  for (int i = 0; i < test_size; i++) {
    if (i < test_rank)
      sources[in++] = i;
    if (i > test_rank)
      targets[out++] = i;
  }
  MPI_Comm comm = MPI_COMM_NULL;
  CHECK_MPI(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, in, sources, weights, out, targets,
                                           weights, MPI_INFO_NULL, 0, &comm));
  around(comm, 6);
}

// Every kind at once on one communicator, finished in an order of each rank's own. Persistent ones
// also start in such an order.
static void all_at_once(enum form form) {
  enum { COUNT = 3 * (EXSCAN + 1) };
  struct trial trials[COUNT];
  struct outcome expected[COUNT];
  MPI_Request requests[COUNT];
  begin(7 + form);
  for (int i = 0; i < COUNT; i++) {
    uint64_t seed = test_random_next(&draws);
    trials[i] = trial_draw(i % (EXSCAN + 1), MPI_COMM_WORLD, sizes[seed % 9], seed);
    expected[i] = run_native(&trials[i], seed);
  }
  for (int i = 0; i < COUNT; i++)
    CHECK_MPI(trial_call(&trials[i], form, &requests[i]));
  for (int i = 0; form == PERSISTENT && i < COUNT; i++)
    CHECK_MPI(MPI_Start(&requests[(test_rank * 7 + (test_rank % 2 ? COUNT - i : i)) % COUNT]));
  CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
  for (int n = 0; n < COUNT; n++) {
    int i = (n + test_rank * 11) % COUNT;
    CHECK_MPI(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    check_outcome(&trials[i], expected[i], form);
    if (form == PERSISTENT)
      CHECK_MPI(MPI_Request_free(&requests[i]));
    trial_free(&trials[i]);
  }
  end(MPI_COMM_WORLD);
}

static void many_outstanding(void) {
  all_at_once(NON_BLOCKING);
}

static void started_in_any_order(void) {
  all_at_once(PERSISTENT);
}

// Deep trees, Bruck's algorithms and full windows of peers; then the same on 43 and 21 ranks.
static void many_ranks(void) {
  MPI_Comm comm = MPI_COMM_NULL;
  CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, test_rank % 3 == 1, -test_rank, &comm));
  begin(10);
  for (enum kind kind = BARRIER; kind <= EXSCAN; kind++) {
    bool one_vector = kind == BCAST || kind >= REDUCE;
    compare(kind, MPI_COMM_WORLD, 20, BLOCKING);
    compare(kind, comm, 100, NON_BLOCKING);
    compare(kind, kind % 2 ? MPI_COMM_WORLD : comm, one_vector ? 200000 : 6000, BLOCKING);
  }
  end(comm);
}

static const struct test_case cases[] = {
    TEST_CASE(world),
    TEST_CASE_ON(2, long_reductions),
    TEST_CASE_ON(3, relayed),
    TEST_CASE_ON(3, reordered),
    TEST_CASE_ON(9, random_placements),
    TEST_CASE_ON(2, intercommunicators),
    TEST_CASE(cartesian),
    TEST_CASE(graph),
    TEST_CASE(distributed_graph),
    TEST_CASE(many_outstanding),
    TEST_CASE(started_in_any_order),
    TEST_CASE_ON(32, many_ranks),
};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
