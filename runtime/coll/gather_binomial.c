/* Gather up the binomial tree, for blocks of n bytes. Cost: L a + 1.5 (P - 1) n, where the half
 * stands for the blocks that are opened and sealed again on the way.
 *
 * A subtree is a run of ranks, so the root receives each straight into its place. */
#include "coll/algorithms.h"

void secmpi_gather_binomial(secmpi_schedule *schedule, secmpi_data mine, const secmpi_blocks *all,
                            int root) {
  int rank = schedule->rank;
  secmpi_tree tree;
  secmpi_tree_build(&tree, SECMPI_TREE_BINOMIAL, rank, schedule->size, root);
  if (rank != root && !tree.child_count) {
    secmpi_schedule_wait(schedule, secmpi_schedule_send(schedule, tree.parent, mine));
    return;
  }
  secmpi_run own = secmpi_binomial_run(rank, schedule->size, root);
  secmpi_blocks held = {.count = (int64_t)mine.bytes};
  if (rank == root)
    held = *all;
  else
    held.buffer = secmpi_schedule_temporary(schedule, (uint64_t)own.count * mine.bytes);
  for (int i = 0; i < tree.child_count; i++) {
    secmpi_run run = secmpi_binomial_run(tree.children[i], schedule->size, root);
    secmpi_schedule_receive(schedule, tree.children[i],
                            secmpi_blocks_run(&held, run.first - own.first, run.count));
  }
  secmpi_schedule_copy(schedule, mine, secmpi_blocks_at(&held, rank - own.first));
  secmpi_schedule_wait_all(schedule);
  secmpi_schedule_send(schedule, tree.parent, secmpi_blocks_run(&held, 0, own.count));
  secmpi_schedule_wait_all(schedule);
}
