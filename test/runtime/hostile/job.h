// Runs a small MPI program on the real runtime and the mock transport, in forked ranks.
#ifndef SECMPI_TEST_HOSTILE_JOB_H
#define SECMPI_TEST_HOSTILE_JOB_H

#include "link.h"

struct verdict {
  enum fate fate;  // the worst of the ranks'
  char said[4096]; // on stderr
};

// `prepare`, unless NULL, runs in each rank before its program. Ends the test if a rank crashes.
struct verdict job_run(struct link *link, void (*program)(struct link *link, int rank),
                       void (*prepare)(int rank));

// Small, medium, synchronous and chunked messages both ways, and short and long collectives.
void job_traffic(struct link *link, int rank);

// Rank 1 must hear rank 0 while unfinished records of rank 2 fill every posted receive.
void job_stalled_source(struct link *link, int rank);

// Whether 16 bytes of any of these programs' payloads are on the link.
bool job_leaked(const struct link *link);

#endif
