#include "api/fortran/convert.h"

#include "api/calls.h"
#include "base/memory.h"
#include "coll/neighbors.h"

#include <stdlib.h>
#include <string.h>

/* In Open MPI and MPICH a Fortran status has the bytes of a C one, though not its alignment. */
#ifdef MPI_F_STATUS_SIZE
_Static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint), "statuses must agree");
#endif

static bool is_either(const void *address, const void *const constant[2]) {
  return address && (address == constant[0] || address == constant[1]);
}

const int *secmpi_fortran_weights(const int *weights) {
  const secmpi_fortran_constants *constants = secmpi_fortran_constants_get();
  if (is_either(weights, constants->unweighted))
    return MPI_UNWEIGHTED;
  return is_either(weights, constants->weights_empty) ? MPI_WEIGHTS_EMPTY : weights;
}

/* Programs mix the two constants up, and in C they are equal. */
static bool is_ignored(const MPI_Fint *status) {
  const secmpi_fortran_constants *constants = secmpi_fortran_constants_get();
  return is_either(status, constants->status_ignore) ||
         is_either(status, constants->statuses_ignore);
}

/* Copying in keeps the fields that a call must leave alone, such as MPI_ERROR. */
MPI_Status *secmpi_fortran_status_in(const MPI_Fint *status, MPI_Status *room) {
  return is_ignored(status) ? MPI_STATUS_IGNORE : memcpy(room, status, sizeof *room);
}

void secmpi_fortran_status_out(const MPI_Status *converted, MPI_Fint *status) {
  if (converted != MPI_STATUS_IGNORE)
    memcpy(status, converted, sizeof *converted);
}

static void *take_array(int count, size_t size, void *room) {
  return count > SECMPI_FORTRAN_SHORT ? secmpi_alloc((size_t)count, size) : room;
}

static void drop_array(void *array, int count) {
  if (count > SECMPI_FORTRAN_SHORT)
    free(array);
}

MPI_Status *secmpi_fortran_statuses_in(const MPI_Fint *statuses, int count, MPI_Status *room) {
  if (is_ignored(statuses))
    return MPI_STATUSES_IGNORE;
  MPI_Status *converted = take_array(count, sizeof *room, room);
  if (count > 0)
    memcpy(converted, statuses, (size_t)count * sizeof *room);
  return converted;
}

void secmpi_fortran_statuses_out(MPI_Status *converted, int count, MPI_Fint *statuses) {
  if (converted == MPI_STATUSES_IGNORE || count <= 0)
    return;
  memcpy(statuses, converted, (size_t)count * sizeof *converted);
  drop_array(converted, count);
}

MPI_Request *secmpi_fortran_requests_in(const MPI_Fint *requests, int count, MPI_Request *room) {
  MPI_Request *converted = take_array(count, sizeof *room, room);
  for (int i = 0; i < count; i++)
    converted[i] = secmpi_api_Request_f2c(requests[i]);
  return converted;
}

/* A call changes a request in an array only by making it null. */
void secmpi_fortran_requests_out(MPI_Request *converted, int count, MPI_Fint *requests) {
  MPI_Fint null = secmpi_api_Request_c2f(MPI_REQUEST_NULL);
  for (int i = 0; requests && i < count; i++)
    if (converted[i] == MPI_REQUEST_NULL)
      requests[i] = null;
  drop_array(converted, count);
}

void secmpi_fortran_indices_out(int *indices, int count) {
  for (int i = 0; count != MPI_UNDEFINED && i < count; i++)
    indices[i]++;
}

int secmpi_fortran_peers(MPI_Comm comm) {
  secmpi_lock();
  const secmpi_comm *found = secmpi_comm_find(comm);
  int peers = found ? found->remote->size : 0;
  secmpi_unlock();
  return peers;
}

int secmpi_fortran_degree(MPI_Comm comm, bool outgoing) {
  secmpi_neighborhood around;
  secmpi_lock();
  const secmpi_comm *found = secmpi_comm_find(comm);
  bool has_topology = found && secmpi_neighborhood_of(found, &around);
  secmpi_unlock();
  if (!has_topology)
    return 0;
  return outgoing ? around.target_count : around.source_count;
}

MPI_Datatype *secmpi_fortran_datatypes_in(const MPI_Fint *datatypes, int count) {
  MPI_Datatype *converted = secmpi_alloc((size_t)count + 1, sizeof *converted);
  for (int i = 0; i < count; i++)
    converted[i] = PMPI_Type_f2c(datatypes[i]);
  return converted;
}

char *secmpi_fortran_string_in(const char *string, int length) {
  while (length > 0 && string[length - 1] == ' ')
    length--;
  for (; length > 0 && *string == ' '; length--)
    string++;
  return memcpy(secmpi_alloc((size_t)length + 1, 1), string, (size_t)length);
}

void secmpi_fortran_string_out(const char *converted, char *string, int length) {
  size_t used = strnlen(converted, (size_t)length);
  memcpy(string, converted, used);
  memset(string + used, ' ', (size_t)length - used);
}
