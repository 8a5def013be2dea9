// What the point-to-point and collective capture programs share.
#ifndef SECMPI_TEST_WIRE_TRAFFIC_H
#define SECMPI_TEST_WIRE_TRAFFIC_H

#include <mpi.h>
#include <stddef.h>

#ifdef TEST_LARGE_FORMS
typedef MPI_Count traffic_count;
typedef MPI_Aint traffic_offset;
#else
typedef int traffic_count;
typedef int traffic_offset;
#endif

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
