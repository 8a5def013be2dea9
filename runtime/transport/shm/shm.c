/* Each rank owns two rings: one for records and eager chunks, and one for granted chunks. So a
 * large transfer neither fills the room for short messages nor stands in their way. All
 * the others write to the same two, so a poll looks at two cache lines however many ranks there
 * are. A tool that adds up resident sizes counts a page once for each rank that has touched it. */
#include "transport/shm/shm.h"

#include "base/futex.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/settings.h"
#include "crypto/secret.h"
#include "transport/shm/ring.h"
#include "wire/format.h"

#include <stdlib.h>
#include <string.h>

/* The eager ring takes what ranks send to one that is computing. The other only has to keep the
 * threads of two ranks busy. */
enum { EAGER, BULK, RINGS };
enum { EAGER_SLOTS = 8192, EAGER_BYTES = 4 << 20, BULK_SLOTS = 256 };

/* A label is its sender's world rank times this, plus one more than its lane. */
enum { LABELS_A_RANK = 2 * SECMPI_LANES };

/* What steady traffic cycles through. */
static const secmpi_ring_mark warm = {256, (256 << 10) / SECMPI_RING_LINE};

/* The last quarter of an eager ring is for senders that did not fill the rest: each may take this
 * much of it, and at least one packet. */
static const secmpi_ring_mark reserve_share = {64, (32 << 10) / SECMPI_RING_LINE};

enum { QUIET = 0, RUNG = 1, ROUSED = 2 };

typedef struct {
  _Alignas(4096) secmpi_ring_marks marks[RINGS];
  atomic_uint bell; /* what the helper sleeps on: QUIET, or why it should wake */
  _Alignas(4096) secmpi_ring_slot eager_slots[EAGER_SLOTS];
  secmpi_ring_slot bulk_slots[BULK_SLOTS];
  uint8_t board[SECMPI_BOARD_SLOTS * SECMPI_BOARD_SLOT_BYTES];
  uint8_t eager_lines[EAGER_BYTES];
  uint8_t bulk_lines[];
} region;

typedef struct {
  secmpi_endpoint base;
  region *theirs;
  secmpi_ring_mark reserve_use; /* of the last quarter of its eager ring */
  uint32_t reserve_end;         /* the slot after the latest packet that counts in that */
} endpoint;

static struct {
  secmpi_transport transport;
  secmpi_segment segment;
  int size;
  uint32_t bulk_bytes;
  uint32_t label; /* of this rank's records; a chunk's adds its lane */
  endpoint *endpoints;
  region *mine;
  secmpi_ring_reader readers[RINGS];
  bool bulk_first;
  bool rung; /* the helper's: since then it has not found the rings empty */
  /* Zero in a forked child, which would take its parent's packets, and leave a slot that it had
   * reserved uncommitted for ever. */
  bool *is_rank;
} shm;

static inline secmpi_ring ring_of(region *owned, int which) {
  return which == EAGER
             ? (secmpi_ring){&owned->marks[EAGER], owned->eager_slots, owned->eager_lines,
                             EAGER_SLOTS, EAGER_BYTES / SECMPI_RING_LINE}
             : (secmpi_ring){&owned->marks[BULK], owned->bulk_slots, owned->bulk_lines, BULK_SLOTS,
                             shm.bulk_bytes / SECMPI_RING_LINE};
}

static inline void refuse_forked_child(void) {
  if (SECMPI_UNLIKELY(!*shm.is_rank))
    secmpi_fatal("a forked child cannot use MPI: it does not inherit the job's keys");
}

static int by_rank(const void *rank, const void *candidate) {
  return *(const int *)rank - ((const endpoint *)candidate)->base.rank;
}

static secmpi_endpoint *connect_to(int rank) {
  endpoint *found = bsearch(&rank, shm.endpoints, (size_t)shm.size, sizeof *found, by_rank);
  return found ? &found->base : NULL;
}

__attribute__((always_inline)) static inline bool
reserve_in(secmpi_ring ring, secmpi_ring_mark most, secmpi_packet *packet, secmpi_ring_mark *end) {
  if (!secmpi_ring_reserve(&ring, packet->bytes, most, end))
    return false;
  secmpi_ring_prefetch(&ring, *end);
  packet->data = secmpi_ring_data_of(&ring, *end, packet->bytes);
  packet->handle = secmpi_ring_slot_of(&ring, *end);
  return true;
}

__attribute__((noinline)) static bool reserve_last_quarter(endpoint *to, secmpi_packet *packet) {
  secmpi_ring ring = ring_of(to->theirs, EAGER);
  secmpi_ring_mark *use = &to->reserve_use, end;
  secmpi_ring_mark released = secmpi_ring_load(&ring.marks->released, memory_order_relaxed);
  if (to->reserve_end - released.slot - 1 >= ring.slot_count)
    *use = (secmpi_ring_mark){0, 0};
  if (use->slot >= reserve_share.slot || use->line >= reserve_share.line ||
      !reserve_in(ring, secmpi_ring_capacity(&ring), packet, &end))
    return false;
  use->slot++;
  use->line += secmpi_ring_lines_for(packet->bytes);
  to->reserve_end = end.slot;
  return true;
}

static bool reserve(secmpi_endpoint *base, secmpi_packet *packet) {
  endpoint *to = SECMPI_CONTAINER_OF(base, endpoint, base);
  secmpi_ring_mark end;
  refuse_forked_child();
  if (packet->lane == SECMPI_LANE_RENDEZVOUS) {
    secmpi_ring ring = ring_of(to->theirs, BULK);
    if (packet->bytes > shm.bulk_bytes / 2)
      secmpi_fatal("internal error: a chunk of %zu bytes cannot fit shared memory", packet->bytes);
    return reserve_in(ring, secmpi_ring_capacity(&ring), packet, &end);
  }
  secmpi_ring ring = ring_of(to->theirs, EAGER);
  secmpi_ring_mark most = {ring.slot_count / 4 * 3, ring.line_count / 4 * 3};
  return SECMPI_LIKELY(reserve_in(ring, most, packet, &end)) || reserve_last_quarter(to, packet);
}

static bool commit(secmpi_endpoint *to, const secmpi_packet *packet, void *owner) {
  (void)owner;
  atomic_uint *dozing = &SECMPI_CONTAINER_OF(to, endpoint, base)->theirs->marks[EAGER].dozing;
  bool wakes = atomic_load(dozing);
  secmpi_ring_commit(packet->handle,
                     (secmpi_ring_header){(uint32_t)packet->bytes, shm.label + packet->lane});
  if (SECMPI_UNLIKELY(wakes) && atomic_exchange(dozing, false))
    secmpi_futex_wake(dozing);
  return true;
}

static uint8_t *own_board(void) {
  refuse_forked_child();
  return shm.mine->board;
}

__attribute__((always_inline)) static inline bool take(int which, secmpi_event *event) {
  secmpi_ring ring = ring_of(shm.mine, which);
  secmpi_ring_reader *reader = &shm.readers[which];
  secmpi_ring_header header = secmpi_ring_peek(&ring, reader);
  if (!header.label)
    return false;
  secmpi_ring_mark end = reader->next = secmpi_ring_step(&ring, reader->next, header.bytes);
  event->kind = SECMPI_EVENT_ARRIVED;
  event->owner = NULL;
  event->rank = (int)(header.label / LABELS_A_RANK);
  event->packet = (secmpi_packet){.data = secmpi_ring_data_of(&ring, end, header.bytes),
                                  .bytes = header.bytes,
                                  .lane = header.label % LABELS_A_RANK - 1,
                                  .handle = secmpi_ring_slot_of(&ring, end)};
  return true;
}

/* With chunks about, the rings take turns, so that neither starves the other. */
__attribute__((noinline)) static bool poll_both(secmpi_event *event) {
  shm.bulk_first = !shm.bulk_first;
  return (!shm.bulk_first && take(EAGER, event)) || take(BULK, event);
}

static bool poll(secmpi_event *event) {
  refuse_forked_child();
  secmpi_ring bulk = ring_of(shm.mine, BULK), eager = ring_of(shm.mine, EAGER);
  if (SECMPI_UNLIKELY(secmpi_ring_peek(&bulk, &shm.readers[BULK]).label))
    return poll_both(event);
  if (take(EAGER, event))
    return true;
  secmpi_ring_rewind(&eager, &shm.readers[EAGER], warm);
  return false;
}

static void release(const secmpi_packet *packet) {
  if (packet->lane == SECMPI_LANE_RENDEZVOUS) {
    secmpi_ring ring = ring_of(shm.mine, BULK);
    secmpi_ring_release(&ring, &shm.readers[BULK], packet->handle, packet->bytes);
  } else {
    secmpi_ring ring = ring_of(shm.mine, EAGER);
    secmpi_ring_release(&ring, &shm.readers[EAGER], packet->handle, packet->bytes);
  }
}

static bool has_packets(region *owned) {
  return secmpi_ring_is_in_use(&owned->marks[EAGER]) || secmpi_ring_is_in_use(&owned->marks[BULK]);
}

/* A writer reserves and then reads the flag, so one of the two sees the other. */
static void doze(uint64_t nanoseconds) {
  atomic_uint *dozing = &shm.mine->marks[EAGER].dozing;
  atomic_store(dozing, true);
  if (!has_packets(shm.mine))
    secmpi_futex_wait(dozing, true, nanoseconds);
}

static void sound(region *owned, unsigned why) {
  if (atomic_fetch_or(&owned->bell, why) == QUIET)
    secmpi_futex_wake(&owned->bell);
}

static void ring_for(secmpi_endpoint *to) {
  region *theirs = SECMPI_CONTAINER_OF(to, endpoint, base)->theirs;
  if (has_packets(theirs))
    sound(theirs, RUNG);
}

static void rouse(void) {
  sound(shm.mine, ROUSED);
}

static bool await(uint64_t nanoseconds) {
  if (!shm.rung || !has_packets(shm.mine)) {
    secmpi_futex_wait(&shm.mine->bell, QUIET, nanoseconds);
    shm.rung = atomic_exchange(&shm.mine->bell, QUIET) & RUNG;
  }
  return shm.rung;
}

static void close_all(void) {
  secmpi_segment_close(&shm.segment);
  secmpi_secret_free(shm.is_rank, sizeof *shm.is_rank);
  free(shm.endpoints);
}

/* Room for three of the largest chunk that any of the ranks may send. */
static uint32_t agree_on_bulk_bytes(const secmpi_segment_group *group) {
  uint32_t *chunks = secmpi_alloc((size_t)group->size, sizeof *chunks);
  uint32_t bytes = 4 * SECMPI_LOCAL_CHUNK_MAX;
  group->allgather(group->context, &secmpi_settings.chunk, sizeof *chunks, chunks);
  for (int i = 0; i < group->size; i++)
    while (bytes < 4 * chunks[i])
      bytes *= 2;
  free(chunks);
  return bytes;
}

static region *region_at(int index) {
  return (region *)(void *)(shm.segment.data + (size_t)index * (sizeof(region) + shm.bulk_bytes));
}

secmpi_transport *secmpi_shm_open(const secmpi_segment_group *group, const int *ranks, int *error) {
  shm.bulk_bytes = agree_on_bulk_bytes(group);
  size_t each = sizeof(region) + shm.bulk_bytes;
  *error = secmpi_segment_share(&shm.segment, group, (size_t)group->size * each,
                                (size_t)group->rank * each, each);
  if (*error)
    return NULL;
  shm.transport = (secmpi_transport){.name = "shm",
                                     .link = SECMPI_LINK_LOCAL,
                                     .costs = &secmpi_costs_shared,
                                     .shared = true,
                                     .connect = connect_to,
                                     .reserve = reserve,
                                     .commit = commit,
                                     .own_board = own_board,
                                     .poll = poll,
                                     .release = release,
                                     .doze = doze,
                                     .await = await,
                                     .rouse = rouse,
                                     .ring = ring_for,
                                     .close = close_all};
  shm.size = group->size;
  shm.label = (uint32_t)ranks[group->rank] * LABELS_A_RANK + 1;
  shm.mine = region_at(group->rank);
  shm.endpoints = secmpi_alloc((size_t)group->size, sizeof *shm.endpoints);
  for (int i = 0; i < group->size; i++)
    shm.endpoints[i] = (endpoint){.base = {&shm.transport, ranks[i], SIZE_MAX, region_at(i)->board},
                                  .theirs = region_at(i)};
  shm.is_rank = secmpi_secret_alloc(sizeof *shm.is_rank);
  *shm.is_rank = true;
  return &shm.transport;
}
