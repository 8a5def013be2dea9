// Derived datatypes. MPI's own MPI_Pack and MPI_Unpack say what each transfer must do.
#include "p2p/suite.h"

// Every layout holds 12 ints, so any can receive any other.
enum { INTS = 12, ELEMENT = INTS * sizeof(int), LAYOUTS = 17 };

static MPI_Datatype resized(MPI_Datatype inner, MPI_Aint lower, MPI_Aint extent) {
  MPI_Datatype type;
  CHECK_MPI(MPI_Type_create_resized(inner, lower, extent, &type));
  CHECK_MPI(MPI_Type_free(&inner));
  return type;
}

static void make_layouts(MPI_Datatype *types) {
  MPI_Datatype *t = types, pair;
  CHECK_MPI(MPI_Type_contiguous(INTS, MPI_INT, t++));
  CHECK_MPI(MPI_Type_vector(4, 3, 5, MPI_INT, t++));
  CHECK_MPI(MPI_Type_create_hvector(6, 2, 13, MPI_INT, t++));
  CHECK_MPI(MPI_Type_indexed(3, (int[]){5, 0, 7}, (int[]){9, 3, 1}, MPI_INT, t++));
  CHECK_MPI(MPI_Type_create_hindexed(2, (int[]){4, 8}, (MPI_Aint[]){-40, 8}, MPI_INT, t++));
  CHECK_MPI(MPI_Type_create_indexed_block(3, 4, (int[]){10, 0, 5}, MPI_INT, t++));
  CHECK_MPI(MPI_Type_create_subarray(2, (int[]){5, 6}, (int[]){3, 4}, (int[]){1, 2},
                                     MPI_ORDER_FORTRAN, MPI_INT, t++));
  CHECK_MPI(MPI_Type_create_darray(2, 1, 1, (int[]){24}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){3},
                                   (int[]){2}, MPI_ORDER_C, MPI_INT, t++));
  CHECK_MPI(MPI_Type_dup(types[1], t++));

  // Size equals extent in each of these, yet memory is not in the message's order.
  CHECK_MPI(MPI_Type_indexed(2, (int[]){5, 7}, (int[]){7, 0}, MPI_INT, t++));
  CHECK_MPI(MPI_Type_vector(INTS, 1, -1, MPI_INT, t++));
  CHECK_MPI(MPI_Type_create_struct(2, (int[]){2, 8}, (MPI_Aint[]){32, 0},
                                   (MPI_Datatype[]){MPI_2INT, MPI_INT}, t++));
  CHECK_MPI(MPI_Type_vector(2, 6, 18, MPI_INT, &pair));
  *t++ = resized(pair, 0, ELEMENT);

  // One run of bytes each, but moved, padded or running backwards.
  CHECK_MPI(MPI_Type_create_hindexed_block(1, INTS, (MPI_Aint[]){100}, MPI_INT, t++));
  CHECK_MPI(MPI_Type_contiguous(INTS, MPI_INT, &pair));
  *t++ = resized(pair, -8, ELEMENT + 20);
  CHECK_MPI(MPI_Type_contiguous(INTS, MPI_INT, &pair));
  *t++ = resized(pair, -16, ELEMENT);
  CHECK_MPI(MPI_Type_contiguous(INTS, MPI_INT, &pair));
  *t++ = resized(pair, 0, -(MPI_Aint)ELEMENT);

  CHECK_EQ(t - types, LAYOUTS);
  for (int i = 0; i < LAYOUTS; i++)
    CHECK_MPI(MPI_Type_commit(&types[i]));
}

// Memory for `count` elements, with a margin on both sides.
struct region {
  char *memory, *origin;
  size_t bytes;
};

static struct region make_region(MPI_Datatype type, int count, uint64_t seed) {
  MPI_Aint lower = 0, extent = 0;
  CHECK_MPI(MPI_Type_get_extent(type, &lower, &extent));
  size_t margin = 256, span = (size_t)labs(extent) * count;
  struct region region = {.bytes = span + 2 * margin};
  region.memory = outgoing((int)region.bytes, seed);
  region.origin = region.memory + margin + (extent < 0 ? span : 0);
  return region;
}

// Checks a region that was made with seed 2 and has received from one made with seed 1.
static void check_region(struct region got, MPI_Datatype from, MPI_Datatype to, int count) {
  struct region source = make_region(from, count, 1), expected = make_region(to, count, 2);
  int bytes = 0, position = 0;
  CHECK_MPI(MPI_Pack_size(count, from, MPI_COMM_SELF, &bytes));
  char *packed = test_alloc(bytes);
  CHECK_MPI(MPI_Pack(source.origin, count, from, packed, bytes, &position, MPI_COMM_SELF));
  position = 0;
  CHECK_MPI(MPI_Unpack(packed, bytes, &position, expected.origin, count, to, MPI_COMM_SELF));
  CHECK(memcmp(got.memory, expected.memory, got.bytes) == 0);
  free(packed);
  free(source.memory);
  free(expected.memory);
  free(got.memory);
}

static void exchange(MPI_Datatype from, MPI_Datatype to, int count, int distance) {
  struct region out = make_region(from, count, 1), in = make_region(to, count, 2);
  MPI_Status status;
  int received = 0;
  CHECK_MPI(MPI_Sendrecv(out.origin, count, from, (test_rank + distance) % test_size, 0, in.origin,
                         count, to, (test_rank + test_size - distance) % test_size, 0, WORLD,
                         &status));
  CHECK_MPI(MPI_Get_count(&status, to, &received));
  CHECK_EQ(received, count);
  check_region(in, from, to, count);
  free(out.memory);
}

static void every_layout_into_others(void) {
  MPI_Datatype types[LAYOUTS];
  make_layouts(types);
  for (int i = 0; i < LAYOUTS; i++) {
    for (int j = 0; j < LAYOUTS; j++)
      exchange(types[i], types[j], 1 + (i + j) % 3, 1);
    FOR_EACH_SIZE (bytes)
      exchange(types[i], types[(i + 1 + size_class) % LAYOUTS], bytes / (int)ELEMENT, 1);
    exchange(types[i], types[(i + 5) % LAYOUTS], 200, 0);
    exchange(types[i], types[0], 0, 1);
  }
  for (int i = 0; i < LAYOUTS; i++)
    CHECK_MPI(MPI_Type_free(&types[i]));
}

static void predefined_types_with_holes(void) {
  MPI_Datatype types[] = {MPI_SHORT_INT, MPI_DOUBLE_INT,  MPI_LONG_INT, MPI_LONG_DOUBLE_INT,
                          MPI_FLOAT_INT, MPI_LONG_DOUBLE, MPI_C_BOOL};
  for (size_t i = 0; i < TEST_LENGTH(types); i++) {
    exchange(types[i], types[i], 1, 1);
    FOR_EACH_SIZE (bytes)
      exchange(types[i], types[i], bytes / 12, 1);
  }
}

static MPI_Datatype every_other(int count, MPI_Datatype inner) {
  MPI_Datatype type;
  CHECK_MPI(MPI_Type_vector(count, 1, 2, inner, &type));
  CHECK_MPI(MPI_Type_commit(&type));
  return type;
}

static void replace_with_a_strided_type(void) {
  FOR_EACH_SIZE (bytes) {
    int count = bytes / 4, *values = test_alloc(sizeof *values * 2 * count);
    int next = (test_rank + 1) % test_size, previous = (test_rank + test_size - 1) % test_size;
    MPI_Datatype type = every_other(count, MPI_INT);
    for (int i = 0; i < 2 * count; i++)
      values[i] = i + test_rank;
    CHECK_MPI(
        MPI_Sendrecv_replace(values, 1, type, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE));
    for (int i = 0; i < 2 * count; i++)
      CHECK_EQ(values[i], i + (i % 2 ? test_rank : previous));
    CHECK_MPI(MPI_Type_free(&type));
    free(values);
  }
}

static void message_ends_inside_an_element(void) {
  enum { PER_ELEMENT = 7 };
  MPI_Datatype type = resized(every_other(PER_ELEMENT, MPI_INT), 0, 2 * PER_ELEMENT * sizeof(int));
  CHECK_MPI(MPI_Type_commit(&type));
  FOR_EACH_SIZE (bytes) {
    int whole = bytes / 4 / PER_ELEMENT, sent = whole * PER_ELEMENT + 3, count = 0;
    int room = 2 * PER_ELEMENT * (whole + 2);
    int *out = test_alloc(sizeof *out * sent), *in = test_alloc(sizeof *in * room);
    MPI_Status status;
    for (int i = 0; i < room; i++) {
      out[i % sent] = i % sent;
      in[i] = -i;
    }
    CHECK_MPI(MPI_Sendrecv(out, sent, MPI_INT, (test_rank + 1) % test_size, 0, in, whole + 2, type,
                           MPI_ANY_SOURCE, 0, WORLD, &status));
    CHECK_MPI(MPI_Get_count(&status, type, &count));
    CHECK_EQ(count, MPI_UNDEFINED);
    CHECK_MPI(MPI_Get_elements(&status, type, &count));
    CHECK_EQ(count, sent);
    for (int i = 0; i < room; i++)
      CHECK_EQ(in[i], i % 2 == 0 && i / 2 < sent ? i / 2 : -i);
    free(out);
    free(in);
  }
  CHECK_MPI(MPI_Type_free(&type));
}

static MPI_Datatype absolute(char *first, char *second, int bytes) {
  MPI_Aint addresses[2];
  MPI_Datatype type;
  CHECK_MPI(MPI_Get_address(first, &addresses[0]));
  CHECK_MPI(MPI_Get_address(second, &addresses[1]));
  CHECK_MPI(
      MPI_Type_create_hindexed_block(first == second ? 1 : 2, bytes, addresses, MPI_BYTE, &type));
  CHECK_MPI(MPI_Type_commit(&type));
  return type;
}

static void absolute_addresses(void) {
  FOR_EACH_SIZE (bytes)
    for (int last = 0; last < 2; last++) {
      char *out[] = {outgoing(bytes, 0), outgoing(bytes, 1)};
      char *in[] = {incoming(bytes), incoming(bytes)};
      MPI_Datatype from = absolute(out[0], out[last], bytes), to = absolute(in[0], in[last], bytes);
      CHECK_MPI(MPI_Sendrecv(MPI_BOTTOM, 1, from, (test_rank + 1) % test_size, 0, MPI_BOTTOM, 1, to,
                             MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE));
      CHECK_ARRIVED(in[0], bytes, 0);
      CHECK_ARRIVED(in[1], last ? bytes : 0, 1);
      CHECK_MPI(MPI_Type_free(&from));
      CHECK_MPI(MPI_Type_free(&to));
      free(out[0]);
      free(out[1]);
    }
}

static void types_of_no_size(void) {
  MPI_Datatype empty;
  MPI_Status status;
  int count = -1, unused = 0;
  CHECK_MPI(MPI_Type_contiguous(0, MPI_INT, &empty));
  CHECK_MPI(MPI_Type_commit(&empty));
  CHECK_MPI(MPI_Sendrecv(&count, 5, empty, (test_rank + 1) % test_size, 0, &unused, 9, empty,
                         MPI_ANY_SOURCE, 0, WORLD, &status));
  CHECK_MPI(MPI_Get_count(&status, empty, &count));
  CHECK_EQ(count, 0);
  CHECK_MPI(MPI_Type_free(&empty));
}

// A new type, which may get the freed one's handle, is made before the transfer ends.
static void types_freed_while_in_use(void) {
  FOR_EACH_SIZE (bytes)
    for (int persistent = 0; persistent < 2; persistent++) {
      MPI_Datatype type = every_other(bytes, MPI_BYTE), decoy;
      struct region out = make_region(type, 1, 1), in = make_region(type, 1, 2);
      MPI_Request requests[2];
      CHECK_MPI((persistent ? MPI_Recv_init : MPI_Irecv)(in.origin, 1, type, MPI_ANY_SOURCE, 0,
                                                         WORLD, &requests[0]));
      CHECK_MPI((persistent ? MPI_Send_init : MPI_Isend)(
          out.origin, 1, type, (test_rank + 1) % test_size, 0, WORLD, &requests[1]));
      CHECK_MPI(MPI_Type_free(&type));
      CHECK(type == MPI_DATATYPE_NULL);
      CHECK_MPI(MPI_Type_contiguous(bytes, MPI_BYTE, &decoy));
      CHECK_MPI(MPI_Type_commit(&decoy));
      for (int round = 0; round <= persistent; round++) {
        if (persistent)
          CHECK_MPI(MPI_Startall(2, requests));
        CHECK_MPI(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
      }
      for (int i = 0; i < 2 && persistent; i++)
        CHECK_MPI(MPI_Request_free(&requests[i]));
      type = every_other(bytes, MPI_BYTE);
      check_region(in, type, type, 1);
      exchange(decoy, type, 1, 1);
      CHECK_MPI(MPI_Type_free(&type));
      CHECK_MPI(MPI_Type_free(&decoy));
      free(out.memory);
    }
}

// Nobody waits on these receives, yet their data must reach its places.
static void strided_receives_without_a_wait(void) {
  FOR_EACH_SIZE (bytes)
    for (int freed = 0; freed < 2; freed++) {
      MPI_Datatype type = every_other(bytes, MPI_BYTE);
      struct region out = make_region(type, 1, 1), in = make_region(type, 1, 2);
      MPI_Request request;
      CHECK_MPI(MPI_Irecv(in.origin, 1, type, test_rank, 0, WORLD, &request));
      if (freed)
        CHECK_MPI(MPI_Request_free(&request));
      CHECK_MPI(MPI_Ssend(out.origin, 1, type, test_rank, 0, WORLD));
      for (int done = false; !done;)
        CHECK_MPI(MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE));
      CHECK_MPI(MPI_Barrier(WORLD));
      check_region(in, type, type, 1);
      CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
      CHECK_MPI(MPI_Type_free(&type));
      free(out.memory);
    }
}

static void packed_matches_typed(void) {
  double values[] = {1.5, 0, 2.5, 0, 3.5}, got[3] = {0};
  char packed[64];
  MPI_Datatype type = every_other(3, MPI_DOUBLE);
  MPI_Status status;
  int next = (test_rank + 1) % test_size, bytes = 0;
  CHECK_MPI(MPI_Sendrecv(values, 1, type, next, 0, packed, sizeof packed, MPI_PACKED,
                         MPI_ANY_SOURCE, 0, WORLD, &status));
  CHECK_MPI(MPI_Get_count(&status, MPI_PACKED, &bytes));
  CHECK_MPI(MPI_Sendrecv(packed, bytes, MPI_PACKED, next, 1, got, 3, MPI_DOUBLE, MPI_ANY_SOURCE, 1,
                         WORLD, MPI_STATUS_IGNORE));
  CHECK(got[0] == 1.5 && got[1] == 2.5 && got[2] == 3.5);
  CHECK_MPI(MPI_Type_free(&type));
}

const struct test_case datatype_cases[] = {
    TEST_CASE(every_layout_into_others),    TEST_CASE(predefined_types_with_holes),
    TEST_CASE(replace_with_a_strided_type), TEST_CASE(message_ends_inside_an_element),
    TEST_CASE(absolute_addresses),          TEST_CASE(types_of_no_size),
    TEST_CASE(types_freed_while_in_use),    TEST_CASE(strided_receives_without_a_wait),
    TEST_CASE(packed_matches_typed),        {0},
};
