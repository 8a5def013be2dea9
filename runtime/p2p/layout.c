#include "p2p/layout.h"

#include "base/memory.h"
#include "job/job.h"

#include <stdlib.h>

/* Deeper nests are simply packed, which is always right. */
enum { DEPTH_MAX = 32 };

typedef struct {
  int combiner;
  int integer_count, address_count, type_count;
  int *integers;
  MPI_Aint *addresses;
  MPI_Datatype *types;
} recipe;

/* `length` elements of one of the recipe's types, from `offset`. */
typedef struct {
  int64_t length, offset;
} block;

static secmpi_type measure(MPI_Datatype native, int depth);

/* False if the contents cannot be asked for with int counts. */
static bool read_envelope(MPI_Datatype native, recipe *made) {
#if MPI_VERSION >= 4
  MPI_Count integers, addresses, large, types;
  SECMPI_NATIVE(
      PMPI_Type_get_envelope_c(native, &integers, &addresses, &large, &types, &made->combiner));
  if (large)
    return false;
#endif
  SECMPI_NATIVE(PMPI_Type_get_envelope(native, &made->integer_count, &made->address_count,
                                       &made->type_count, &made->combiner));
  return true;
}

static bool is_predefined(int combiner) {
  return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
         combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

/* -1 for a constructor that is not known. Of a vector, the first two blocks speak for all. */
static int block_count(const recipe *made) {
  switch (made->combiner) {
  case MPI_COMBINER_DUP:
  case MPI_COMBINER_RESIZED:
  case MPI_COMBINER_CONTIGUOUS:
  case MPI_COMBINER_SUBARRAY:
  case MPI_COMBINER_DARRAY:
    return 1;
  case MPI_COMBINER_VECTOR:
  case MPI_COMBINER_HVECTOR:
    return SECMPI_MIN(made->integers[0], 2);
  case MPI_COMBINER_INDEXED:
  case MPI_COMBINER_HINDEXED:
  case MPI_COMBINER_INDEXED_BLOCK:
  case MPI_COMBINER_HINDEXED_BLOCK:
  case MPI_COMBINER_STRUCT:
    return made->integers[0];
  default:
    return -1;
  }
}

static block block_at(const recipe *made, int i, int64_t extent) {
  const int *integers = made->integers;
  switch (made->combiner) {
  case MPI_COMBINER_CONTIGUOUS:
    return (block){integers[0], 0};
  case MPI_COMBINER_SUBARRAY:
  case MPI_COMBINER_DARRAY:
    /* These list elements in ascending order, and the caller has seen that there is no gap. */
    return (block){2, 0};
  case MPI_COMBINER_VECTOR:
    return (block){integers[1], i * extent * integers[2]};
  case MPI_COMBINER_HVECTOR:
    return (block){integers[1], i * made->addresses[0]};
  case MPI_COMBINER_INDEXED:
    return (block){integers[1 + i], extent * integers[1 + integers[0] + i]};
  case MPI_COMBINER_INDEXED_BLOCK:
    return (block){integers[1], extent * integers[2 + i]};
  case MPI_COMBINER_HINDEXED_BLOCK:
    return (block){integers[1], made->addresses[i]};
  case MPI_COMBINER_HINDEXED:
  case MPI_COMBINER_STRUCT:
    return (block){integers[1 + i], made->addresses[i]};
  default:
    return (block){1, 0};
  }
}

/* Whether each block is contiguous and starts where the one before it ends. */
static bool blocks_follow(const recipe *made, int depth) { // NOLINT(misc-no-recursion): bounded
  int count = block_count(made);
  secmpi_type part = {0};
  bool begun = false;
  int64_t end = 0;
  for (int i = 0; i < count; i++) {
    if (i < made->type_count)
      part = measure(made->types[i], depth + 1);
    block at = block_at(made, i, part.extent);
    if (!at.length || !part.size)
      continue;
    int64_t start = at.offset + part.true_lb;
    if (!secmpi_type_contiguous(&part, at.length) || (begun && start != end))
      return false;
    begun = true;
    end = start + at.length * part.size;
  }
  return count >= 0;
}

static bool in_order(MPI_Datatype native, recipe made, int depth) { // NOLINT(misc-no-recursion)
  made.integers = secmpi_alloc((size_t)made.integer_count, sizeof(int));
  made.addresses = secmpi_alloc((size_t)made.address_count, sizeof(MPI_Aint));
  made.types = (MPI_Datatype *)secmpi_alloc((size_t)made.type_count, sizeof(MPI_Datatype));
  SECMPI_NATIVE(PMPI_Type_get_contents(native, made.integer_count, made.address_count,
                                       made.type_count, made.integers, made.addresses, made.types));
  bool ordered = blocks_follow(&made, depth);
  for (int i = 0; i < made.type_count; i++) {
    recipe part;
    read_envelope(made.types[i], &part);
    if (!is_predefined(part.combiner))
      SECMPI_NATIVE(PMPI_Type_free(&made.types[i]));
  }
  free(made.integers);
  free(made.addresses);
  free((void *)made.types);
  return ordered;
}

static secmpi_type measure(MPI_Datatype native, int depth) { // NOLINT(misc-no-recursion)
  MPI_Count size, lb, extent, true_lb, true_extent;
  recipe made;
  SECMPI_NATIVE(PMPI_Type_size_x(native, &size));
  SECMPI_NATIVE(PMPI_Type_get_extent_x(native, &lb, &extent));
  SECMPI_NATIVE(PMPI_Type_get_true_extent_x(native, &true_lb, &true_extent));
  bool readable = read_envelope(native, &made);
  secmpi_type type = {.native = native,
                      .size = size,
                      .extent = extent,
                      .true_lb = size ? true_lb : 0,
                      .true_extent = size ? true_extent : 0,
                      .predefined = is_predefined(made.combiner)};
  /* Filling its true extent is not enough: the type map may list the bytes in another order. */
  type.dense =
      !size ||
      (size == true_extent &&
       (type.predefined || (readable && depth < DEPTH_MAX && in_order(native, made, depth))));
  return type;
}

secmpi_type secmpi_layout_measure(MPI_Datatype native) {
  return measure(native, 0);
}
