/* The algorithms. Each adds its steps to a schedule, works in the local group or the
 * view unless it says otherwise, and has waited for all its transfers when it ends, so they
 * compose. Each must work even if no send completes before its receive is posted.
 *
 * Data is in place where `mine` is the rank's own block of `all`, or `in` is `out`. */
#ifndef SECMPI_COLL_ALGORITHMS_ALGORITHMS_H
#define SECMPI_COLL_ALGORITHMS_ALGORITHMS_H

#include "coll/combine.h"
#include "coll/moves.h"

void secmpi_barrier_dissemination(secmpi_schedule *schedule);

void secmpi_follow_bcast(secmpi_schedule *schedule, const secmpi_moves *list, secmpi_data data);

/* `out` is used only if the rank `keeps` the result. */
void secmpi_follow_reduction(secmpi_schedule *schedule, const secmpi_moves *list, const void *in,
                             void *out, bool keeps, int64_t count);

void secmpi_bcast_tree(secmpi_schedule *schedule, const secmpi_tree *tree, secmpi_data data,
                       int root, secmpi_pipeline pipeline);

/* Equal blocks only. `all` matters at the root alone. Each rank has one block, or, if there are
 * `starts`, those from starts[rank] up to the next rank's. */
void secmpi_gather_binomial(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all,
                            const int *starts, int root);
void secmpi_scatter_binomial(secmpi_schedule *schedule, const secmpi_blocks *all, secmpi_data mine,
                             const int *starts, int root);

/* The root's side: a message to or from each of `count` peers from `first_peer` on, itself aside.
 * The last are left under way, so that the root can copy its own block meanwhile. */
void secmpi_gather_linear(secmpi_schedule *schedule, const secmpi_blocks *all, int first_peer,
                          int count);
void secmpi_scatter_linear(secmpi_schedule *schedule, const secmpi_blocks *all, int first_peer,
                           int count);

void secmpi_allgather_bruck(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all);
void secmpi_allgather_ring(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all);
void secmpi_allgather_relay(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all);

/* In place if `out` is `in`. Bruck's needs equal blocks; the other works with the remote group. */
void secmpi_alltoall_bruck(secmpi_schedule *schedule, const secmpi_blocks *out,
                           const secmpi_blocks *in);
void secmpi_alltoall_pairwise(secmpi_schedule *schedule, const secmpi_blocks *out,
                              const secmpi_blocks *in);

/* Leaves the result for the rank's subtree in `out` if it `keeps` it, as the root must. */
void secmpi_reduce_tree(secmpi_schedule *schedule, const secmpi_tree *tree, uint64_t segment_bytes,
                        const void *in, void *out, bool keeps, int64_t count);

/* `gathers` ends it with whichever Allgather suits the hosts, in place of the doubling. */
void secmpi_allreduce_halving(secmpi_schedule *schedule, const void *in, void *out, int64_t count,
                              bool gathers);

/* These two need an operator that commutes, and two ranks or more. Rank i's share of `in` runs from
 * element bounds[i] to bounds[i + 1]; `out` is exactly that share, or apart from `in`. */
void secmpi_allreduce_ring(secmpi_schedule *schedule, const void *in, void *out, int64_t count);
void secmpi_reduce_scatter_ring(secmpi_schedule *schedule, const void *in, void *out,
                                const int64_t *bounds);

/* For an exact operator. Rank i gets `shares[i]` of the vector, and `out` is as above. */
void secmpi_reduce_scatter_pairwise(secmpi_schedule *schedule, secmpi_lanes *lanes, const void *in,
                                    void *out, const secmpi_range *shares);

/* An inclusive scan over the ranks from `first` on, which alone call it. */
void secmpi_scan_doubling(secmpi_schedule *schedule, const void *in, void *out, int64_t count,
                          int first);
void secmpi_scan_chain(secmpi_schedule *schedule, const void *in, void *out, int64_t count,
                       int first, uint64_t segment_bytes);

#endif
