// Usage: traffic {p2p|coll world|reordered|split}...
// Sends a marker through every call of a family, in each size class, on four ranks.
#include "wire/traffic.h"

#include "support/test.h"

static const struct {
  const char *name;
  int bytes;
} sizes[] = {{"small", 64}, {"medium", 20 << 10}, {"large", 160 << 10}};

// World ranks 0 and 1 share a host. In both derived communicators, ranks 0 and 1 do not: a runtime
// that took one kind of rank for the other would treat their traffic as local.
static MPI_Comm make_communicator(const char *kind) {
  MPI_Comm comm = MPI_COMM_WORLD;
  if (strcmp(kind, "reordered") == 0)
    CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, 0, test_rank % 2, &comm));
  else if (strcmp(kind, "split") == 0)
    CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, test_rank % 2, -test_rank, &comm));
  else
    CHECK(strcmp(kind, "world") == 0);
  return comm;
}

static void run(const char *family, const char *kind) {
  char name[64];
  struct traffic traffic = {.comm = make_communicator(kind), .name = name};
  CHECK_MPI(MPI_Comm_rank(traffic.comm, &traffic.rank));
  CHECK_MPI(MPI_Comm_size(traffic.comm, &traffic.size));
  for (size_t i = 0; i < TEST_LENGTH(sizes); i++) {
    snprintf(name, sizeof name, "%s %s", sizes[i].name, kind);
    traffic.bytes = sizes[i].bytes;
    (strcmp(family, "p2p") == 0 ? traffic_point_to_point : traffic_collectives)(&traffic);
  }
  if (traffic.comm != MPI_COMM_WORLD)
    CHECK_MPI(MPI_Comm_free(&traffic.comm));
}

int main(int argc, char **argv) {
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
  CHECK(argc > 2 && argc % 2 == 1 && test_size == 4);
  for (int i = 1; i < argc; i += 2)
    run(argv[i], argv[i + 1]);
  CHECK_MPI(MPI_Finalize());
  return 0;
}
