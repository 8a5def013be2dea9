// What the point-to-point and collective capture programs share.
#ifndef SECMPI_TEST_WIRE_TRAFFIC_H
#define SECMPI_TEST_WIRE_TRAFFIC_H

#include <mpi.h>
#include <stddef.h>

// One case: a communicator that spans both hosts, and the bytes in one message or block.
struct traffic {
  MPI_Comm comm;
  int rank, size;
  int bytes;
  const char *name;
};

void traffic_point_to_point(const struct traffic *traffic);
void traffic_collectives(const struct traffic *traffic);

#endif
