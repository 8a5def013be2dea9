#include "io/transfer.h"

#include "base/memory.h"
#include "coll/internal.h"
#include "datatype/datatype.h"
#include "engine/progress.h"
#include "engine/receive.h"
#include "engine/send.h"
#include "io/handler.h"
#include "io/two_phase.h"

#include <stdlib.h>

void secmpi_io_meet(secmpi_file *file) {
  secmpi_lock();
  secmpi_coll_barrier(file->comm);
  secmpi_unlock();
}

/* Here SECMPI_IO_IN_RANK_ORDER means at the shared pointer. */
static int independent(MPI_File file, const secmpi_io_transfer *t, MPI_Status *status) {
  void *buffer = (void *)t->buffer;
  if (t->place == SECMPI_IO_AT_OFFSET)
    return t->writes ? PMPI_File_write_at(file, t->offset, buffer, t->count, t->datatype, status)
                     : PMPI_File_read_at(file, t->offset, buffer, t->count, t->datatype, status);
  if (t->place == SECMPI_IO_AT_OWN_POINTER)
    return t->writes ? PMPI_File_write(file, buffer, t->count, t->datatype, status)
                     : PMPI_File_read(file, buffer, t->count, t->datatype, status);
  return t->writes ? PMPI_File_write_shared(file, buffer, t->count, t->datatype, status)
                   : PMPI_File_read_shared(file, buffer, t->count, t->datatype, status);
}

static void pass_turn(const secmpi_file *file, int rank) {
  const secmpi_comm *comm = file->comm;
  if (rank < 0 || rank == comm->local->size)
    return;
  secmpi_envelope peer = secmpi_file_envelope(file, rank, SECMPI_IO_TAG_TURN);
  secmpi_op op = {0};
  char nothing = 0;
  secmpi_lock();
  if (rank < comm->rank)
    secmpi_op_receive(&op, peer, &nothing, 0, 0);
  else
    secmpi_op_send(&op, peer, &nothing, 0, 0, NULL);
  secmpi_progress_wait(&op);
  secmpi_unlock();
}

/* For a file whose shared pointer can be neither read nor set: one rank after the other. */
static int take_turns(secmpi_file *file, const secmpi_io_transfer *transfer, MPI_Status *status) {
  pass_turn(file, file->comm->rank - 1);
  int error = independent(file->native, transfer, status);
  pass_turn(file, file->comm->rank + 1);
  return error;
}

/* Negative where the file keeps none that can be read, which is no error of the program's. */
static int64_t shared_pointer(const secmpi_file *file) {
  if (file->sequential)
    return -1;
  MPI_Offset position = 0;
  MPI_Errhandler handler = secmpi_io_handler_set_aside(file->native);
  int error = PMPI_File_get_position_shared(file->native, &position);
  secmpi_io_handler_restore(file->native, handler);
  return error == MPI_SUCCESS ? position : -1;
}

typedef struct {
  int64_t start, mine, end; /* in etypes; `start` is negative if it is unknown */
} ordered_range;

static ordered_range share_out(secmpi_file *file, const secmpi_io_transfer *transfer) {
  typedef struct {
    int64_t pointer, etypes;
  } claim;
  secmpi_comm *comm = file->comm;
  claim mine = {comm->rank == 0 ? shared_pointer(file) : 0, 0};
  claim *all = secmpi_alloc((size_t)comm->local->size, sizeof *all);
  secmpi_lock();
  /* Bad arguments claim nothing; the transfer itself then reports them. */
  const secmpi_type *type = secmpi_type_find(transfer->datatype);
  if (type && transfer->count > 0)
    mine.etypes = transfer->count * type->size / file->view.etype_size;
  secmpi_coll_allgather_bytes(comm, &mine, sizeof mine, all);
  secmpi_unlock();
  ordered_range range = {all[0].pointer, all[0].pointer, all[0].pointer};
  for (int rank = 0; rank < comm->local->size; rank++) {
    range.mine += rank < comm->rank ? all[rank].etypes : 0;
    range.end += all[rank].etypes;
  }
  free(all);
  return range;
}

static int in_rank_order(secmpi_file *file, secmpi_io_transfer transfer, MPI_Status *status) {
  ordered_range range = share_out(file, &transfer);
  int error, seek_error = MPI_SUCCESS;
  if (range.start < 0) {
    error = take_turns(file, &transfer, status);
  } else {
    seek_error = PMPI_File_seek_shared(file->native, range.end, MPI_SEEK_SET);
    transfer.place = SECMPI_IO_AT_OFFSET;
    transfer.offset = range.mine;
    error = independent(file->native, &transfer, status);
  }
  secmpi_io_meet(file); /* the shared pointer is final when any rank returns */
  return error != MPI_SUCCESS ? error : seek_error;
}

/* False unless the transfer is one that the MPI library would accept and that needs nothing of it
 * but the moving of bytes. `start` is in etypes. */
static bool describe(const secmpi_file *file, const secmpi_io_transfer *transfer, secmpi_type *type,
                     MPI_Offset start, secmpi_io_access *access) {
  int64_t bytes;
  if (!type || transfer->count < 0 || __builtin_mul_overflow(transfer->count, type->size, &bytes) ||
      (bytes && !transfer->buffer && !type->true_lb))
    return false;
  if (file->atomic || !(transfer->writes ? file->writable : file->readable))
    return false;
  access->memory = secmpi_type_buffer(type, transfer->buffer, transfer->count);
  return secmpi_io_view_locate(&file->view, start, bytes, &access->places);
}

static void set_status(MPI_Status *status, uint64_t bytes) {
  if (status == MPI_STATUS_IGNORE)
    return;
  SECMPI_NATIVE(PMPI_Status_set_elements_x(status, MPI_BYTE, (MPI_Count)bytes));
  SECMPI_NATIVE(PMPI_Status_set_cancelled(status, 0));
}

/* The ranks meet in it. False, on all of them, if each has yet to make its own transfer. */
static bool aggregate(secmpi_file *file, const secmpi_io_transfer *transfer, MPI_Status *status,
                      int *error) {
  if (!secmpi_io_may_aggregate(file, transfer->writes)) {
    secmpi_io_meet(file);
    return false;
  }
  /* The libraries cannot find the pointer in a view without bytes. */
  bool uses_pointer =
      transfer->place == SECMPI_IO_AT_OWN_POINTER && transfer->count > 0 && !file->view.opaque;
  MPI_Offset start = transfer->offset;
  if (uses_pointer)
    SECMPI_NATIVE(PMPI_File_get_position(file->native, &start));
  secmpi_lock();
  secmpi_type *type = secmpi_type_find(transfer->datatype);
  secmpi_io_access access = {.writes = transfer->writes};
  bool described = describe(file, transfer, type, start, &access);
  MPI_Offset etypes = (MPI_Offset)secmpi_io_places_bytes(&access.places) / file->view.etype_size;
  if (type)
    secmpi_type_hold(type);
  bool done = secmpi_io_two_phase(file, &access, described, error);
  if (type)
    secmpi_type_release(type);
  secmpi_unlock();
  if (!done)
    return false;
  set_status(status, *error == MPI_SUCCESS ? secmpi_io_places_bytes(&access.places) : 0);
  if (*error != MPI_SUCCESS)
    secmpi_io_raise(file->native, *error);
  else if (uses_pointer)
    *error = PMPI_File_seek(file->native, start + etypes, MPI_SEEK_SET);
  return true;
}

/* MPI does not promise that a collective transfer orders the ranks' accesses, but the libraries'
 * aggregation does, and programs lean on it. The meetings keep that order. */
int secmpi_io_collective(secmpi_file *file, secmpi_io_transfer transfer, MPI_Status *status) {
  if (transfer.place == SECMPI_IO_IN_RANK_ORDER) {
    secmpi_io_meet(file);
    return in_rank_order(file, transfer, status);
  }
  int error;
  if (aggregate(file, &transfer, status, &error))
    return error;
  error = independent(file->native, &transfer, status);
  if (transfer.writes)
    secmpi_io_meet(file);
  return error;
}
