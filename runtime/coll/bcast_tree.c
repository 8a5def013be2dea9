/* Broadcast down a tree, in k segments of s bytes. Cost:
 *
 *   binomial, whole   L (a + n)
 *   binary            (L - 1) (a + 2s) + 2 (k - 1) (o + s)
 *   chain             (P - 1) (a + s) + (k - 1) (o + s)
 *
 * Segments are cut from the packed bytes, since the ranks' types may differ. */
#include "coll/algorithms.h"

#include "base/memory.h"

static secmpi_span segment_at(secmpi_span flat, uint64_t first, uint64_t segment) {
  return secmpi_span_bytes((uint8_t *)flat.at + first, SECMPI_MIN(segment, flat.bytes - first));
}

static void pass_whole(secmpi_schedule *schedule, const secmpi_tree *tree, secmpi_span flat) {
  secmpi_schedule_wait(schedule, secmpi_schedule_receive(schedule, tree->parent, flat));
  for (int i = tree->child_count - 1; i >= 0; i--)
    secmpi_schedule_send(schedule, tree->children[i], flat);
}

static void pass_segments(secmpi_schedule *schedule, const secmpi_tree *tree, secmpi_span flat,
                          uint64_t segment) {
  enum { SLOTS = 2 * SECMPI_LANES }; /* half are arriving, half leaving */
  secmpi_ticket receives[SLOTS] = {0};
  secmpi_ticket sends[SLOTS][SECMPI_TREE_CHILDREN_MAX] = {0};
  uint64_t count = (flat.bytes - 1) / segment + 1;
  for (uint64_t next = 0; next < count + SECMPI_LANES; next++) {
    if (next >= SECMPI_LANES) {
      uint64_t due = next - SECMPI_LANES;
      secmpi_schedule_wait(schedule, receives[due % SLOTS]);
      for (int i = tree->child_count - 1; i >= 0; i--)
        sends[due % SLOTS][i] = secmpi_schedule_send(schedule, tree->children[i],
                                                     segment_at(flat, due * segment, segment));
    }
    if (next >= count)
      continue;
    for (int i = 0; next >= SLOTS && i < tree->child_count; i++)
      secmpi_schedule_wait(schedule, sends[next % SLOTS][i]);
    receives[next % SLOTS] =
        secmpi_schedule_receive(schedule, tree->parent, segment_at(flat, next * segment, segment));
  }
}

void secmpi_bcast_tree(secmpi_schedule *schedule, secmpi_span data, int root,
                       secmpi_pipeline pipeline) {
  secmpi_tree tree;
  secmpi_tree_build(&tree, pipeline.shape, schedule->rank, schedule->size, root);
  secmpi_span flat = secmpi_schedule_flat(schedule, data);
  if (data.type && schedule->rank == root)
    secmpi_schedule_copy(schedule, data, flat);
  if (data.bytes <= pipeline.segment)
    pass_whole(schedule, &tree, flat);
  else
    pass_segments(schedule, &tree, flat, pipeline.segment);
  if (data.type && schedule->rank != root)
    secmpi_schedule_copy(schedule, flat, data);
  secmpi_schedule_wait_all(schedule);
}
