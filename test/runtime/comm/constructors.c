// Each constructor gives what its PMPI_ twin gives, for good arguments and for bad ones.
#include "works.h"

#include <limits.h>

static MPI_Comm made, twin;

static void check_twins(void) {
  CHECK_EQ(made == MPI_COMM_NULL, twin == MPI_COMM_NULL);
  if (made == MPI_COMM_NULL)
    return;
  int likeness, topology, twin_topology;
  MPI_Comm_compare(made, twin, &likeness);
  CHECK_EQ(likeness, MPI_CONGRUENT);
  MPI_Topo_test(made, &topology);
  MPI_Topo_test(twin, &twin_topology);
  CHECK_EQ(topology, twin_topology);
  check_works_and_free(made);
  PMPI_Comm_free(&twin);
}

#define CHECK_TWINS(name, ...)                                                                     \
  (CHECK_MPI(MPI_##name(__VA_ARGS__, &made)), CHECK_MPI(PMPI_##name(__VA_ARGS__, &twin)),          \
   check_twins())

// The world in reverse, so that taking a rank for a world rank shows.
static MPI_Comm reversed(void) {
  MPI_Comm comm;
  CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, 0, -test_rank, &comm));
  return comm;
}

static void duplicate(MPI_Comm parent) {
  CHECK_TWINS(Comm_dup, parent);
  CHECK_TWINS(Comm_dup_with_info, parent, MPI_INFO_NULL);
  // Only one at a time: with several on one parent, Open MPI 4.1 itself sometimes hangs.
  MPI_Request request;
  CHECK_MPI(MPI_Comm_idup(parent, &made, &request));
  CHECK_MPI(MPI_Barrier(parent));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  PMPI_Comm_dup(parent, &twin);
  check_twins();
}

static void split_at_random(MPI_Comm parent) {
  struct test_random random = test_random_start((uint64_t)test_rank);
  const int colours[] = {0, 7, INT_MAX, MPI_UNDEFINED};
  const int keys[] = {-1000, -1, 0, 0, 5};
  for (int round = 0; round < 12; round++) {
    int colour = colours[test_random_below(&random, 1 + round % TEST_LENGTH(colours))];
    int key = keys[test_random_below(&random, TEST_LENGTH(keys))];
    CHECK_TWINS(Comm_split, parent, colour, key);
  }
}

static void dup_and_split(void) {
  MPI_Comm parent = reversed();
  duplicate(parent);
  duplicate(MPI_COMM_SELF);
  split_at_random(parent);
  CHECK_MPI(MPI_Comm_disconnect(&parent));
  CHECK(parent == MPI_COMM_NULL);
}

static void split_by_type(void) {
  MPI_Comm parent = reversed();
  int shared = MPI_COMM_TYPE_SHARED;
  CHECK_TWINS(Comm_split_type, parent, shared, 0, MPI_INFO_NULL);
  CHECK_TWINS(Comm_split_type, parent, shared, test_rank % 3, MPI_INFO_NULL);
  CHECK_TWINS(Comm_split_type, parent, test_rank % 2 ? shared : MPI_UNDEFINED, 0, MPI_INFO_NULL);
#ifdef OPEN_MPI
  CHECK_TWINS(Comm_split_type, parent, OMPI_COMM_TYPE_CORE, test_rank, MPI_INFO_NULL);
  CHECK_TWINS(Comm_split_type, parent, OMPI_COMM_TYPE_CLUSTER, test_rank, MPI_INFO_NULL);
#endif
  MPI_Comm_free(&parent);
}

// Every second rank of the local group, downwards from the last one but `skipped`.
static MPI_Group every_second(MPI_Comm comm, int skipped) {
  int size;
  MPI_Group all, part;
  MPI_Comm_size(comm, &size);
  MPI_Comm_group(comm, &all);
  int range[1][3] = {{size - 1 - skipped, 0, -2}};
  MPI_Group_range_incl(all, 1, range, &part);
  MPI_Group_free(&all);
  return part;
}

static void from_groups(void) {
  MPI_Comm parent = reversed();
  MPI_Group common = every_second(parent, 0);
  MPI_Group own = every_second(parent, test_rank % 2);
  CHECK_TWINS(Comm_create, parent, common);
  CHECK_TWINS(Comm_create, parent, own);
  CHECK_TWINS(Comm_create, parent, MPI_GROUP_EMPTY);
  CHECK_TWINS(Comm_create_group, parent, common, 3);
  CHECK_TWINS(Comm_create_group, parent, own, 3);
  if (test_rank % 2 == 0)
    CHECK_TWINS(Comm_create_group, parent, common, 4);
  MPI_Group_free(&common);
  MPI_Group_free(&own);
  MPI_Comm_free(&parent);
}

static void grids_and_graphs(void) {
  MPI_Comm parent = reversed(), grid;
  int dims[3] = {0, 0, 0}, periods[3] = {1, 0, 1};
  MPI_Dims_create(test_size, 3, dims);
  CHECK_TWINS(Cart_create, parent, 3, dims, periods, 0);
  CHECK_TWINS(Cart_create, parent, 1, dims, periods, 0);
  CHECK_TWINS(Cart_create, parent, 0, dims, periods, 0);
  CHECK_MPI(MPI_Cart_create(parent, 3, dims, periods, 1, &grid));
  for (int axes = 0; axes < 8; axes++)
    CHECK_TWINS(Cart_sub, grid, (int[]){axes & 1, axes & 2, axes & 4});
  duplicate(grid);
  int nodes = test_size > 1 ? 2 : 1;
  CHECK_TWINS(Graph_create, parent, nodes, (int[]){1, 2}, (int[]){nodes - 1, 0}, 0);
  CHECK_TWINS(Graph_create, parent, 0, dims, dims, 0);
  int next = (test_rank + 1) % test_size, previous = (test_rank + test_size - 1) % test_size;
  CHECK_TWINS(Dist_graph_create_adjacent, MPI_COMM_WORLD, 1, &previous, dims, 1, &next, dims,
              MPI_INFO_NULL, 0);
  MPI_Comm_free(&grid);
  MPI_Comm_free(&parent);
}

// Rank r names two parallel edges from r + 1 to r + 2, so most edges are named by a third rank.
static void distributed_graph(void) {
  int source = (test_rank + 1) % test_size, destination = (test_rank + 2) % test_size;
  int weights[] = {10 * source, 10 * source + 1};
  CHECK_MPI(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &source, (int[]){2},
                                  (int[]){destination, destination}, weights, MPI_INFO_NULL, 1,
                                  &made));
  int indegree, outdegree, weighted, in[2], in_weights[2], out[2], out_weights[2];
  MPI_Dist_graph_neighbors_count(made, &indegree, &outdegree, &weighted);
  CHECK(indegree == 2 && outdegree == 2 && weighted);
  MPI_Dist_graph_neighbors(made, 2, in, in_weights, 2, out, out_weights);
  for (int edge = 0; edge < 2; edge++) {
    CHECK_EQ(in[edge], (test_rank + test_size - 1) % test_size);
    CHECK_EQ(out[edge], source);
    CHECK_EQ(in_weights[edge], 10 * in[edge] + edge);
    CHECK_EQ(out_weights[edge], 10 * test_rank + edge);
  }
  check_works_and_free(made);

  const int *volatile unweighted = MPI_UNWEIGHTED; // GCC takes the constant for an empty array
  CHECK_MPI(MPI_Dist_graph_create(MPI_COMM_WORLD, test_rank == 0, (int[]){test_size - 1},
                                  (int[]){1}, (int[]){0}, unweighted, MPI_INFO_NULL, 0, &made));
  MPI_Dist_graph_neighbors_count(made, &indegree, &outdegree, &weighted);
  CHECK(indegree == (test_rank == 0) && outdegree == (test_rank == test_size - 1) && !weighted);
  check_works_and_free(made);
}

static void intercommunicators(void) {
  MPI_Comm part;
  int low = test_rank < 2;
  CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, low, -test_rank, &part));
  CHECK_TWINS(Intercomm_create, part, 1, low == 1 && test_rank ? MPI_COMM_NULL : MPI_COMM_WORLD,
              low ? test_size - 2 : 0, 17);
  MPI_Comm inter = make_intercomm();
  duplicate(inter);
  split_at_random(inter);
  CHECK_MPI(MPI_Comm_split_type(inter, MPI_COMM_TYPE_SHARED, -test_rank, MPI_INFO_NULL, &made));
  PMPI_Comm_split(inter, 0, -test_rank, &twin);
  check_twins();
  for (int highs = 1; highs <= 2; highs++)
    CHECK_TWINS(Intercomm_merge, inter, highs & (1 << test_rank % 2));
  // If both groups say the same, MPI leaves their order open.
  for (int high = 0; high <= 1; high++) {
    CHECK_MPI(MPI_Intercomm_merge(inter, high, &made));
    check_works_and_free(made);
  }

  MPI_Group group = every_second(inter, 0);
  int rank;
  MPI_Group_rank(group, &rank);
  CHECK_MPI(MPI_Comm_create(inter, group, &made));
  PMPI_Comm_split(inter, rank == MPI_UNDEFINED ? MPI_UNDEFINED : 0, rank, &twin);
  check_twins();
  CHECK_TWINS(Comm_create, inter, test_rank % 2 ? group : MPI_GROUP_EMPTY);
  MPI_Group_free(&group);
  MPI_Comm_free(&part);
  CHECK_MPI(MPI_Comm_disconnect(&inter));
}

static int class_of(int code) {
  int class;
  CHECK(code != MPI_SUCCESS);
  MPI_Error_class(code, &class);
  return class;
}

#define CHECK_FAILS(name, ...)                                                                     \
  CHECK_CLASS(MPI_##name(__VA_ARGS__), class_of(PMPI_##name(__VA_ARGS__)))

// Only one rank calls, so a meeting would hang.
static void fail_alone(MPI_Comm inter) {
  MPI_Comm world = MPI_COMM_WORLD, null = MPI_COMM_NULL;
  MPI_Request request;
  int one[] = {1}, many[] = {test_size + 1};
  CHECK_FAILS(Comm_dup, null, &made);
  CHECK_FAILS(Comm_dup, world, NULL);
  CHECK_FAILS(Comm_idup, null, &made, &request);
  CHECK_FAILS(Comm_idup, world, NULL, &request);
  CHECK_FAILS(Comm_split, world, 0, 0, NULL);
  CHECK_FAILS(Comm_create, world, MPI_GROUP_NULL, &made);
  CHECK_FAILS(Comm_create_group, world, MPI_GROUP_EMPTY, -5, &made);
  CHECK_FAILS(Cart_create, world, -1, one, one, 0, &made);
  CHECK_FAILS(Cart_create, world, 1, many, one, 0, &made);
  CHECK_FAILS(Cart_create, inter, 1, one, one, 0, &made);
  CHECK_FAILS(Cart_sub, world, one, &made);
  CHECK_FAILS(Graph_create, world, many[0], one, one, 0, &made);
  CHECK_FAILS(Intercomm_create, inter, 0, world, 0, 0, &made);
  CHECK_FAILS(Intercomm_create, world, -1, world, 0, 0, &made);
  CHECK_FAILS(Comm_free, &world);
  CHECK_FAILS(Comm_free, &null);
  CHECK_FAILS(Dist_graph_create_adjacent, world, -1, one, one, 0, one, one, MPI_INFO_NULL, 0,
              &made);
#ifdef OPEN_MPI // other libraries do not check these, or not before they communicate
  CHECK_FAILS(Graph_create, world, -1, one, one, 0, &made);
  CHECK_FAILS(Intercomm_merge, world, 0, &made);
  CHECK_FAILS(Comm_disconnect, &world);
  CHECK_FAILS(Comm_split, world, -7, 0, &made);
  CHECK_FAILS(Comm_split_type, world, 999, 0, MPI_INFO_NULL, &made);
  CHECK_FAILS(Cart_create, world, 1, (int[]){0}, one, 0, &made);
  CHECK_FAILS(Dist_graph_create, world, 1, many, one, one, one, MPI_INFO_NULL, 0, &made);
  CHECK_FAILS(Dist_graph_create, world, 1, one, one, one, (int[]){-1}, MPI_INFO_NULL, 0, &made);
  CHECK_FAILS(Dist_graph_create, inter, 0, one, one, one, one, MPI_INFO_NULL, 0, &made);
  CHECK_FAILS(Intercomm_create, MPI_COMM_SELF, 0, world, many[0], 0, &made);
  CHECK_FAILS(Intercomm_create, MPI_COMM_SELF, 0, null, 0, 0, &made);
#endif
}

static void bad_arguments(void) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm inter = make_intercomm();
  if (test_rank == 0)
    fail_alone(inter);
  // Only the leader can see these mistakes, and its group must not be left waiting.
  CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, 1, MPI_COMM_NULL, 0, 0, &made), MPI_ERR_COMM);
  CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, 1, MPI_COMM_WORLD, 1, 0, &made), MPI_ERR_COMM);
  check_works_and_free(inter);
  CHECK_TWINS(Comm_dup, MPI_COMM_WORLD);
}

static const struct test_case cases[] = {
    TEST_CASE(dup_and_split),       TEST_CASE(split_by_type),
    TEST_CASE(from_groups),         TEST_CASE(grids_and_graphs),
    TEST_CASE(distributed_graph),   TEST_CASE_ON(4, intercommunicators),
    TEST_CASE_ON(2, bad_arguments),
};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
