// Sends a secret between the hosts in every way that a job can. Each is "secret of WAY".
//
// Usage: whole_job SECRET-ARGUMENT, on two ranks; rank 0 has a secret on its standard input.
#include "support/test.h"

#include <unistd.h>

static void exchange(int (*sendrecv)(void *, int, MPI_Datatype, int, int, int, int, MPI_Comm,
                                     MPI_Status *),
                     const char *way, int bytes) {
  static char text[1 << 18];
  char *end = text + bytes - 64;
  snprintf(end, 64, "secret of %s from %d", way, test_rank);
  CHECK_MPI(sendrecv(text, bytes, MPI_CHAR, !test_rank, 0, !test_rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE));
  CHECK_EQ(end[strlen(end) - 1], '0' + !test_rank);
}

// The launcher keeps the names, and rank 0 is on the other host.
static void publish(void) {
  static const char service[] = "secret-of-published-name";
  char port[MPI_MAX_PORT_NAME] = "somewhere";
  if (!test_rank)
    CHECK_MPI(MPI_Publish_name(service, MPI_INFO_NULL, port));
  CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
  port[0] = '\0';
  CHECK_MPI(MPI_Lookup_name(service, MPI_INFO_NULL, port));
  CHECK(!strcmp(port, "somewhere"));
}

int main(int argc, char **argv) {
  char line[128] = "";
  MPI_File file;
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK(argc == 2 && !strcmp(argv[1], "secret-of-argument"));
  const char *variable = getenv("TEST_SECRET");
  CHECK(variable && !strcmp(variable, "secret-of-environment"));
  CHECK(test_rank || (fgets(line, sizeof line, stdin) && !strcmp(line, "secret of stdin\n")));
  exchange(MPI_Sendrecv_replace, "short payload", 64);
  exchange(MPI_Sendrecv_replace, "long payload", 1 << 18);
  exchange(PMPI_Sendrecv_replace, "short PMPI call", 64);
  exchange(PMPI_Sendrecv_replace, "long PMPI call", 1 << 18);
  CHECK_MPI(MPI_File_open(MPI_COMM_WORLD, "secret-of-file-name",
                          MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                          &file));
  CHECK_MPI(MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
  CHECK_MPI(MPI_File_close(&file));
  publish();
  printf("secret of stdout from %d\n", test_rank);
  fprintf(stderr, "secret of stderr from %d\n", test_rank);
  CHECK_MPI(MPI_Finalize());
  return 0;
}
