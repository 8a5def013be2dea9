/* The part of a host that is this job's. A batch system need not enforce it: Slurm by default binds
 * a job's tasks, and lets any of their threads move to another job's cores.
 * The grant is read from the environment, so a rank that ssh started may not see it. */
#ifndef SECMPI_WORKERS_GRANT_H
#define SECMPI_WORKERS_GRANT_H

#include "workers/cpuset.h"

typedef struct {
  secmpi_cpuset cpus; /* where the job's threads may run */
  unsigned count;     /* how many of those it may keep busy; fewer if other jobs run there too */
} secmpi_grant;

/* Given the bindings of all the job's ranks on this machine. */
secmpi_grant secmpi_grant_find(const secmpi_cpuset *bindings, unsigned ranks);

#endif
