// The program of `./dev demo`. Two ranks pass a table of confidential records back and forth, and
// each updates it on the way.
//
//   secmpicc -O2 secret.c -o secret && mpirun -np 2 ./secret [ROUND-TRIPS]
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { RECORDS = 65536 };

static struct record {
  char text[56];
  uint64_t visits;
} table[RECORDS];

static uint64_t checksum(void) {
  uint64_t sum = 0;
  for (size_t i = 0; i < sizeof table; i++)
    sum = sum * 31 + ((const unsigned char *)table)[i];
  return sum;
}

static void round_trip(int rank, long trip) {
  if (rank == 1)
    MPI_Recv(table, sizeof table, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  table[trip % RECORDS].visits += 1 + rank;
  MPI_Send(table, sizeof table, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
  if (rank == 0)
    MPI_Recv(table, sizeof table, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  long trips = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  if (size != 2 || trips < 1) {
    fprintf(stderr, "usage: mpirun -np 2 %s [ROUND-TRIPS]\n", argv[0]);
    MPI_Finalize();
    return 2;
  }
  for (int i = 0; i < RECORDS && rank == 0; i++)
    snprintf(table[i].text, sizeof table[i].text, "SECRET account %05d has PIN %04d", i,
             (i * 7919 + 4821) % 10000);

  double start = 0;
  for (long trip = 0; trip <= trips; trip++) {
    round_trip(rank, trip);
    if (trip == 0) // this one connects and touches the memory
      start = MPI_Wtime();
  }
  double milliseconds = 1e3 * (MPI_Wtime() - start) / (double)trips;

  if (rank == 0)
    printf("checksum %016" PRIx64 "\nmilliseconds %.2f\n", checksum(), milliseconds);
  MPI_Finalize();
  return 0;
}
