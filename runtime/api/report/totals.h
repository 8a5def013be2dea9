/* The numbers on which a report's verdict rests. */
#ifndef SECMPI_API_REPORT_TOTALS_H
#define SECMPI_API_REPORT_TOTALS_H

#include "engine/stats.h"

/* Summed over the ranks, as one array. */
typedef struct {
  secmpi_tally sealed, unsealed;
  uint64_t ranks;     /* the rest count those of them that ... */
  uint64_t launched;  /* were started by `secmpi launch` */
  uint64_t by_rsh;    /* are on a host whose daemon was started in clear */
  uint64_t in_slurm;  /* belong to a Slurm job */
  uint64_t by_munge;  /* got their key through MUNGE */
  uint64_t on_rdma;   /* have opened an RDMA device */
  uint64_t on_udp;    /* had a UDP port as MPI started, which no TLS covers */
  uint64_t internode; /* may skip the cipher inside their host */
  uint64_t bypassing; /* hold code that can move data through PMPI_* */
} secmpi_report_totals;

#endif
