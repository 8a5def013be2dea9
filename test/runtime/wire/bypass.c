// Leaks on purpose, through PMPI, so that the harness shows that it can see a leak under secmpi.
#include "support/test.h"
#include "wire/marker.h"

static void leak(const char *label, int bytes) {
  char buffer[MARKER_PERIOD];
  marker_fill(buffer, bytes, label);
  CHECK_MPI(PMPI_Bcast(buffer, bytes, MPI_BYTE, 0, MPI_COMM_WORLD));
}

static void short_pieces(void) {
  leak("PMPI_Bcast 16 bytes", 16);
  leak("PMPI_Bcast 8 bytes", 8);
}

static const struct test_case cases[] = {TEST_CASE(short_pieces)};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
