/* MPI's collectives as schedules. Each function picks an algorithm and adds its steps; arguments
 * have been checked, and those that a rank's role makes meaningless are not read.
 *
 * Data is in place where `mine` is the rank's own block of `all`, or `in` is `out`. A reduction's
 * type and operator are the schedule's.
 *
 * Long data streams in segments, so temporaries do not grow with it, except for:
 *   ring reductions, Alltoall in place      one or two blocks
 *   Reduce_scatter on several hosts         two or three blocks for each share that a rank carries
 *   short Allgather                         the result
 *   short Alltoall on several hosts         all blocks of a host, at its leader
 *   non-commutative Reduce_scatter          the vector, as also for Exscan in place
 *   an intercommunicator                    the group's data at its leader; for Allgatherv, at all
 *   a user's operator on a type with gaps   a few segments with their gaps, or one element */
#ifndef SECMPI_COLL_COLLECTIVES_H
#define SECMPI_COLL_COLLECTIVES_H

#include "coll/schedule.h"

/* How a reduce-scatter shares out its result: `count` elements to each rank, or `counts`. */
typedef struct {
  int64_t count;
  secmpi_numbers counts;
} secmpi_shares;

static inline int64_t secmpi_shares_at(secmpi_shares shares, int rank) {
  return shares.counts.values ? secmpi_numbers_at(shares.counts, rank) : shares.count;
}

/* In the view or the local group, also of an intercommunicator. */
void secmpi_intra_barrier(secmpi_schedule *schedule);
void secmpi_intra_bcast(secmpi_schedule *schedule, secmpi_data data, int root);
void secmpi_intra_gather(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all,
                         bool equal, int root);
void secmpi_intra_scatter(secmpi_schedule *schedule, const secmpi_blocks *all, secmpi_data mine,
                          bool equal, int root);
/* The same for short and equal blocks, whatever the cost. */
void secmpi_intra_gather_tree(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all,
                              int root);
void secmpi_intra_scatter_tree(secmpi_schedule *schedule, const secmpi_blocks *all,
                               secmpi_data mine, int root);
void secmpi_intra_allgather(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all);
void secmpi_intra_reduce(secmpi_schedule *schedule, const void *in, void *out, int64_t count,
                         int root);
void secmpi_intra_allreduce(secmpi_schedule *schedule, const void *in, void *out, int64_t count);
void secmpi_intra_reduce_scatter(secmpi_schedule *schedule, const void *in, void *out,
                                 secmpi_shares shares);
/* As secmpi_reduce_scatter_ring, round the hosts if the operator allows. */
void secmpi_intra_reduce_shares(secmpi_schedule *schedule, const void *in, void *out,
                                const int64_t *bounds);
void secmpi_intra_scan(secmpi_schedule *schedule, const void *in, void *out, int64_t count);
void secmpi_intra_exscan(secmpi_schedule *schedule, const void *in, void *out, int64_t count);

/* Between the groups of an intercommunicator. `root` may be MPI_ROOT or MPI_PROC_NULL. */
void secmpi_inter_barrier(secmpi_schedule *schedule);
void secmpi_inter_bcast(secmpi_schedule *schedule, secmpi_data data, int root);
void secmpi_inter_gather(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all,
                         bool equal, int root);
void secmpi_inter_scatter(secmpi_schedule *schedule, const secmpi_blocks *all, secmpi_data mine,
                          bool equal, int root);
void secmpi_inter_allgather(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all);
void secmpi_inter_reduce(secmpi_schedule *schedule, const void *in, void *out, int64_t count,
                         int root);
void secmpi_inter_allreduce(secmpi_schedule *schedule, const void *in, void *out, int64_t count);
void secmpi_inter_reduce_scatter(secmpi_schedule *schedule, const void *in, void *out,
                                 secmpi_shares shares);

/* On either kind of communicator. */
void secmpi_any_alltoall(secmpi_schedule *schedule, const secmpi_blocks *out,
                         const secmpi_blocks *in);

/* Picks the function for a schedule's communicator: SECMPI_ON(schedule, bcast)(schedule, ...). */
#define SECMPI_ON(schedule, name)                                                                  \
  ((schedule)->comm->inner ? secmpi_inter_##name : secmpi_intra_##name)

/* Where each local rank's share begins, and last their sum. Lasts as long as the schedule. */
const int64_t *secmpi_shares_bounds(secmpi_schedule *schedule, secmpi_shares shares);

#endif
