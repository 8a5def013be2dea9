/* Where a rank runs. Ranks compare these to learn who shares a host. */
#ifndef SECMPI_JOB_HOST_H
#define SECMPI_JOB_HOST_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  /* Equal for ranks on one running kernel, which compete for its cores. */
  uint8_t machine[8];
  /* Equal only if the host name and the network namespace are too, so that traffic between the two
   * ranks has no reason to reach a network. */
  uint8_t host[16];
} secmpi_host;

void secmpi_host_identify(secmpi_host *self);

/* Whether this process has opened an RDMA device, as an MPI library that uses one has by the end of
 * its MPI_Init. */
bool secmpi_host_uses_rdma(void);

/* The same for a UDP port, as libfabric's udp provider has. It may also be the program's own. */
bool secmpi_host_uses_udp(void);

#endif
