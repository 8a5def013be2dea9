// What each call moves, for random datatypes and sizes. The MPI library's own packing and
// arithmetic give the expected bytes.
#include "windows.h"

enum { ROOM = 3 << 20 };

static struct test_random dice;

static int roll(int least, int most) {
  return least + (int)test_random_below(&dice, (size_t)most - (size_t)least + 1);
}

// Blocks that never overlap, in an order that need not ascend.
static MPI_Datatype random_blocks(MPI_Datatype part) {
  enum { MOST = 6 };
  int count = roll(1, MOST), lengths[MOST], places[MOST], kind = roll(0, 4), same = roll(1, 3);
  MPI_Aint bytes[MOST];
  MPI_Datatype made, parts[MOST];
  for (int i = 0, next = 0, turn = roll(0, MOST); i < count; i++) {
    int at = (i + turn) % count;
    lengths[at] = kind < 2 ? same : roll(!i, 3);
    places[at] = next + roll(0, 2);
    next = places[at] + lengths[at];
    bytes[at] = places[at] * extent_of(part);
    parts[at] = part;
  }
  if (kind == 0)
    MPI_Type_create_indexed_block(count, same, places, part, &made);
  else if (kind == 1)
    MPI_Type_create_hindexed_block(count, same, bytes, part, &made);
  else if (kind == 2)
    MPI_Type_indexed(count, lengths, places, part, &made);
  else if (kind == 3)
    MPI_Type_create_hindexed(count, lengths, bytes, part, &made);
  else
    MPI_Type_create_struct(count, lengths, bytes, parts, &made);
  return made;
}

static MPI_Datatype random_array(MPI_Datatype part) {
  const int spreads[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
  int axes = roll(1, 3), order = roll(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, ranks = 1;
  int sizes[3], subsizes[3], starts[3], spread[3], arguments[3], grid[3];
  for (int axis = 0; axis < axes; axis++) {
    sizes[axis] = roll(3, 7);
    subsizes[axis] = roll(1, sizes[axis]);
    starts[axis] = roll(0, sizes[axis] - subsizes[axis]);
    spread[axis] = spreads[roll(0, 2)];
    bool cyclic = spread[axis] == MPI_DISTRIBUTE_CYCLIC;
    arguments[axis] = cyclic && roll(0, 1) ? 2 : MPI_DISTRIBUTE_DFLT_DARG;
    ranks *= grid[axis] = spread[axis] == MPI_DISTRIBUTE_NONE ? 1 : roll(1, 2);
  }
  MPI_Datatype made;
  if (roll(0, 1))
    MPI_Type_create_subarray(axes, sizes, subsizes, starts, order, part, &made);
  else
    MPI_Type_create_darray(ranks, roll(0, ranks - 1), axes, sizes, spread, arguments, grid, order,
                           part, &made);
  return made;
}

static MPI_Datatype random_type(MPI_Datatype basic, int depth) { // NOLINT(misc-no-recursion)
  MPI_Datatype made;
  if (!depth) {
    MPI_Type_dup(basic, &made);
    return made;
  }
  MPI_Datatype part = random_type(basic, depth - 1);
  int length = roll(1, 3), stride = length + roll(0, 2);
  MPI_Aint lower, extent;
  MPI_Type_get_extent(part, &lower, &extent);
  switch (roll(0, 6)) {
  case 0:
    MPI_Type_contiguous(length, part, &made);
    break;
  case 1:
    MPI_Type_vector(roll(1, 5), length, stride, part, &made);
    break;
  case 2:
    MPI_Type_create_hvector(roll(1, 5), length, -stride * extent, part, &made);
    break;
  case 3:
    MPI_Type_create_resized(part, lower, extent + extent_of(basic), &made);
    break;
  case 4:
    made = lower ? random_blocks(part) : random_array(part);
    break;
  default:
    made = random_blocks(part);
  }
  MPI_Type_free(&part);
  return made;
}

// `count` elements of `type` at `offset`, which hold `items` basic ones within `span` bytes.
struct array {
  MPI_Datatype type;
  int count, items;
  MPI_Aint offset;
  size_t span;
};

static struct array random_elements(MPI_Datatype basic) {
  for (;;) {
    struct array array = {.type = random_type(basic, roll(0, 3))};
    MPI_Aint lower, span, extent = extent_of(array.type);
    int size, basic_size;
    MPI_Type_get_true_extent(array.type, &lower, &span);
    MPI_Type_size(array.type, &size);
    MPI_Type_size(basic, &basic_size);
    array.count = roll(1, 1 + (int)((ROOM - 64) / extent >> (roll(0, 7) ? roll(4, 18) : 0)));
    array.offset = 16 - (lower < 0 ? lower : 0);
    array.span = (size_t)(array.offset + lower + span + 16 + (array.count - 1) * extent);
    array.items = size / basic_size * array.count;
    if (size && array.span <= ROOM && array.items * extent_of(basic) <= ROOM) {
      MPI_Type_commit(&array.type);
      return array;
    }
    MPI_Type_free(&array.type);
  }
}

static void convert(const void *from, int from_count, MPI_Datatype from_type, void *to,
                    int to_count, MPI_Datatype to_type) {
  static char packed[ROOM];
  int end = 0, at = 0;
  PMPI_Pack(from, from_count, from_type, packed, ROOM, &end, MPI_COMM_SELF);
  PMPI_Unpack(packed, end, &at, to, to_count, to_type, MPI_COMM_SELF);
}

static char given[ROOM], taken[ROOM], expected[ROOM], flat[ROOM], flat_given[ROOM];

enum call { PUT, GET, ACCUMULATE, GET_ACCUMULATE, CALLS };

static void make_call(const struct window *w, enum call call, struct array here, struct array there,
                      MPI_Op op, MPI_Request *request) {
#define HERE(buffer) (buffer) + here.offset, here.count, here.type
#define THERE w->next, w->starts[w->next] + there.offset, there.count, there.type
  if (call == PUT)
    CHECK_MPI(request ? MPI_Rput(HERE(given), THERE, w->win, request)
                      : MPI_Put(HERE(given), THERE, w->win));
  else if (call == GET)
    CHECK_MPI(request ? MPI_Rget(HERE(taken), THERE, w->win, request)
                      : MPI_Get(HERE(taken), THERE, w->win));
  else if (call == ACCUMULATE)
    CHECK_MPI(request ? MPI_Raccumulate(HERE(given), THERE, op, w->win, request)
                      : MPI_Accumulate(HERE(given), THERE, op, w->win));
  else
    CHECK_MPI(request ? MPI_Rget_accumulate(HERE(given), HERE(taken), THERE, op, w->win, request)
                      : MPI_Get_accumulate(HERE(given), HERE(taken), THERE, op, w->win));
}

// Every rank has the same data and makes the same call, so each knows what it must have been sent.
static void try_call(const struct window *w, enum call call, MPI_Datatype basic, MPI_Op op) {
  struct array there = random_elements(basic), here = there;
  if (roll(0, 1))
    here = (struct array){basic, there.items, there.items, 0,
                          (size_t)(there.items * extent_of(basic))};
  uint64_t seed = test_random_next(&dice);
  test_fill(w->base, there.span, seed);
  test_fill(given, here.span, seed + 1);
  test_fill(taken, here.span, seed + 2);
  convert((char *)w->base + there.offset, there.count, there.type, flat, there.items, basic);
  convert(given + here.offset, here.count, here.type, flat_given, there.items, basic);
  memcpy(expected, taken, here.span);
  if (call == GET || call == GET_ACCUMULATE)
    convert(flat, there.items, basic, expected + here.offset, here.count, here.type);

  MPI_Request request = MPI_REQUEST_NULL;
  bool requested = roll(0, 1);
  MPI_Barrier(w->comm);
  CHECK_MPI(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win));
  make_call(w, call, here, there, op, requested ? &request : NULL);
  CHECK_MPI(requested ? MPI_Wait(&request, MPI_STATUS_IGNORE)
                      : MPI_Win_flush_local(w->next, w->win));
  CHECK(memcmp(taken, expected, here.span) == 0);
  memset(given, 0, here.span);
  CHECK_MPI(MPI_Win_unlock(w->next, w->win));
  MPI_Barrier(w->comm);

  test_fill(expected, there.span, seed);
  bool replaces = call == PUT || (call != GET && op == MPI_REPLACE);
  if (!replaces && call != GET && op != MPI_NO_OP)
    PMPI_Reduce_local(flat_given, flat, there.items, basic, op);
  convert(replaces ? flat_given : flat, there.items, basic, expected + there.offset, there.count,
          there.type);
  CHECK(memcmp(w->base, expected, there.span) == 0);
  MPI_Type_free(&there.type);
}

WINDOW_CASE(random_calls, ROOM) {
  const struct {
    MPI_Datatype basic;
    MPI_Op op;
  } pairs[] = {{MPI_UNSIGNED, MPI_SUM},      {MPI_INT64_T, MPI_MAX},
               {MPI_BYTE, MPI_BXOR},         {MPI_DOUBLE, MPI_REPLACE},
               {MPI_SHORT_INT, MPI_MAXLOC},  {MPI_LONG_INT, MPI_MINLOC},
               {MPI_SHORT_INT, MPI_REPLACE}, {MPI_INT, MPI_NO_OP}};
  dice = test_random_start(w->flavor + FLAVORS * (uint64_t)w->size);
  for (int round = 0; round < 128; round++) {
    size_t pair = (size_t)round / CALLS % TEST_LENGTH(pairs);
    enum call call = round % CALLS;
    if (call != ACCUMULATE || pairs[pair].op != MPI_NO_OP)
      try_call(w, call, pairs[pair].basic, pairs[pair].op);
  }
}

// Each side of where a command stops carrying its data, and of where it is cut.
WINDOW_CASE(edges_of_sizes, ROOM) {
  const int sizes[] = {0, 1, 8191, 8192, 8193, 128 << 10, 524287, 524288, 524289, ROOM - 1};
  for (size_t i = 0; i < TEST_LENGTH(sizes); i++) {
    int bytes = sizes[i];
    test_fill(given, (size_t)bytes, i + 100 * (size_t)w->rank);
    CHECK_MPI(MPI_Win_fence(0, w->win));
    CHECK_MPI(
        MPI_Put(given, bytes, MPI_BYTE, w->next, w->starts[w->next] + 1, bytes, MPI_BYTE, w->win));
    CHECK_MPI(MPI_Win_fence(0, w->win));
    CHECK_FILLED((char *)w->base + 1, (size_t)bytes, i + 100 * (size_t)w->previous);
    CHECK_MPI(
        MPI_Get(taken, bytes, MPI_BYTE, w->next, w->starts[w->next] + 1, bytes, MPI_BYTE, w->win));
    CHECK_MPI(MPI_Win_fence(0, w->win));
    CHECK(memcmp(taken, given, (size_t)bytes) == 0);
  }
}

// A struct of mixed types, freed while in use; and origins that are shorter than their targets.
WINDOW_CASE(odd_shapes, 64) {
  struct mixed {
    char letter;
    double number;
  } out = {'x', 2.5}, in = {0, 0};
  MPI_Datatype type;
  MPI_Aint start = w->starts[w->next];
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct mixed, number)},
                         (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE}, &type);
  MPI_Type_commit(&type);
  MPI_Win_lock_all(0, w->win);
  CHECK_MPI(MPI_Put(&out, 1, type, w->next, start, 2, type, w->win));
  MPI_Win_flush_all(w->win);
  CHECK_MPI(MPI_Get(&in, 1, type, w->next, start, 1, type, w->win));
  MPI_Type_free(&type);
  MPI_Win_flush_local_all(w->win);
  CHECK(in.letter == 'x' && in.number == 2.5);

  int first[3] = {1, 2, 3}, old[3], now[3], ten = 10;
  MPI_Accumulate(first, 3, MPI_INT, w->next, start + 32, 3, MPI_INT, MPI_REPLACE, w->win);
  MPI_Get_accumulate(&ten, 1, MPI_INT, old, 3, MPI_INT, w->next, start + 32, 3, MPI_INT, MPI_SUM,
                     w->win);
  MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, now, 3, MPI_INT, w->next, start + 32, 3, MPI_INT,
                     MPI_NO_OP, w->win);
  MPI_Request request;
  CHECK_MPI(MPI_Rput(NULL, 5, MPI_INT, MPI_PROC_NULL, 0, 5, MPI_INT, w->win, &request));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  MPI_Win_unlock_all(w->win);
  CHECK(memcmp(old, first, sizeof old) == 0 && now[0] == 11 && now[1] == 2 && now[2] == 3);
}

// A displacement counts in the target's unit, not the origin's.
static void units_differ(void) {
  int slots[16] = {0}, next = (test_rank + 1) % test_size, seven = 7;
  MPI_Win win;
  MPI_Win_create(slots, sizeof slots, (int)sizeof(int) * (1 + test_rank % 3), MPI_INFO_NULL,
                 MPI_COMM_WORLD, &win);
  MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
  MPI_Put(&seven, 1, MPI_INT, next, 2, 1, MPI_INT, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  for (int i = 0; i < 16; i++)
    CHECK_EQ(slots[i], i == 2 * (1 + test_rank % 3) ? 7 : 0);
  MPI_Win_free(&win);
}

static const struct test_case cases[] = {TEST_CASE(random_calls), TEST_CASE(edges_of_sizes),
                                         TEST_CASE(odd_shapes), TEST_CASE(units_differ)};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
