#include "api/narrow.h"

#if MPI_VERSION >= 4

#include "api/calls.h"
#include "base/log.h"
#include "base/memory.h"
#include "job/job.h"
#include "p2p/datatype.h"

#include <limits.h>
#include <stdlib.h>

int secmpi_narrow_data(secmpi_narrowing *narrowing, MPI_Count count, MPI_Datatype *datatype) {
  if (count <= INT_MAX)
    return count < 0 ? -1 : (int)count;
  secmpi_lock();
  bool valid = secmpi_type_find(*datatype) != NULL;
  secmpi_unlock();
  if (valid) { /* else the body rejects the type, or has no use for it */
    SECMPI_NATIVE(PMPI_Type_contiguous_c(count, *datatype, datatype));
    SECMPI_NATIVE(PMPI_Type_commit(datatype));
    narrowing->types[narrowing->type_count++] = *datatype;
  }
  return 1;
}

int secmpi_narrow_number(const secmpi_narrowing *narrowing, MPI_Count number) {
  if (number < INT_MIN || number > INT_MAX)
    secmpi_fatal("%s was given %lld, but here a count or displacement must fit an int: split the "
                 "call, or use a larger datatype",
                 narrowing->call, (long long)number);
  return (int)number;
}

static int *borrow_array(secmpi_narrowing *narrowing, int length) {
  return narrowing->arrays[narrowing->array_count++] =
             secmpi_alloc((size_t)length + 1, sizeof(int));
}

const int *secmpi_narrow_counts(secmpi_narrowing *narrowing, const MPI_Count *counts, int length) {
  int *narrow = counts ? borrow_array(narrowing, length) : NULL;
  for (int i = 0; narrow && i < length; i++)
    narrow[i] = secmpi_narrow_number(narrowing, counts[i]);
  return narrow;
}

const int *secmpi_narrow_displs(secmpi_narrowing *narrowing, const MPI_Aint *displs, int length) {
  int *narrow = displs ? borrow_array(narrowing, length) : NULL;
  for (int i = 0; narrow && i < length; i++)
    narrow[i] = secmpi_narrow_number(narrowing, displs[i]);
  return narrow;
}

/* An operation that is still running holds its types, and has copied its arrays. */
int secmpi_narrow_finish(secmpi_narrowing *narrowing, int error) {
  for (int i = 0; i < narrowing->type_count; i++)
    SECMPI_NATIVE(secmpi_api_Type_free(&narrowing->types[i]));
  for (int i = 0; i < narrowing->array_count; i++)
    free(narrowing->arrays[i]);
  return error;
}

#endif
