/* Collective calls on files. The MPI library checks their arguments and raises their errors. */
#include "api/calls.h"
#include "api/comm/begin.h"
#include "api/common.h"
#include "io/handler.h"
#include "io/sieving.h"
#include "io/transfer.h"

static secmpi_file *find(MPI_File native) {
  secmpi_lock();
  secmpi_file *file = secmpi_file_find(native);
  secmpi_unlock();
  return file;
}

/* Raises MPI_ERR_FILE on the default handler for files, which takes no direct call. */
static int unknown_file(void) {
  return PMPI_File_sync(MPI_FILE_NULL);
}

/* Comes before a native call that can block on the file's other ranks. */
static secmpi_file *meet(MPI_File native) {
  secmpi_file *file = find(native);
  if (file)
    secmpi_io_meet(file);
  return file;
}

/* A rank whose own call failed takes part too, here and in after_hints. */
static void take_hints(secmpi_file *file, MPI_Info info, int error) {
  secmpi_io_hints_update(&file->hints, file->comm, error == MPI_SUCCESS ? info : MPI_INFO_NULL);
}

int secmpi_api_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info,
                         MPI_File *file) {
  secmpi_comm *parent = NULL;
  secmpi_lock();
  int error = comm == MPI_COMM_NULL ? MPI_SUCCESS : secmpi_check_comm(comm, &parent);
  if (error != MPI_SUCCESS)
    return secmpi_api_leave(comm, error, __func__);
  if (parent)
    secmpi_construction_await_duplicates(parent);
  /* The native call rejects the other communicators. */
  secmpi_file *opening = parent && !parent->inner ? secmpi_file_new(parent, amode) : NULL;
  secmpi_unlock();
  error = PMPI_File_open(comm, filename, amode, info, file);
  if (opening && error == MPI_SUCCESS) {
    secmpi_io_handler_keep(*file);
    secmpi_io_note_open(opening, info);
  }
  if (opening) {
    secmpi_io_opening how = {comm, error == MPI_SUCCESS ? filename : NULL, amode, info};
    take_hints(opening, info, error);
    secmpi_io_aggregators_open(&opening->aggregators, opening->comm, opening->hints.aggregators,
                               &how);
  }
  secmpi_lock();
  if (opening && error == MPI_SUCCESS)
    secmpi_file_publish(opening, *file);
  else if (opening)
    secmpi_file_delete(opening);
  secmpi_unlock();
  return error;
}

int secmpi_api_File_close(MPI_File *file) {
  /* Closing a second handle may remove the file that holds the shared pointer. */
  secmpi_file *closing = file ? meet(*file) : NULL;
  if (!closing)
    return PMPI_File_close(file);
  int earlier = secmpi_io_aggregators_close(&closing->aggregators);
  secmpi_io_meet(closing);
  if (earlier != MPI_SUCCESS)
    secmpi_io_raise(closing->native, earlier);
  int error = PMPI_File_close(file);
  if (error == MPI_SUCCESS || *file == MPI_FILE_NULL) {
    secmpi_lock();
    secmpi_file_delete(closing);
    secmpi_unlock();
  }
  return earlier != MPI_SUCCESS ? earlier : error;
}

static int after_hints(secmpi_file *file, MPI_Info info, int error) {
  if (file) {
    take_hints(file, info, error);
    secmpi_io_guard_sieving(file);
  }
  return error;
}

int secmpi_api_File_set_view(MPI_File file, MPI_Offset disp, MPI_Datatype etype,
                             MPI_Datatype filetype, const char *datarep, MPI_Info info) {
  secmpi_file *viewed = meet(file);
  if (!viewed)
    return PMPI_File_set_view(file, disp, etype, filetype, datarep, info);
  int error = secmpi_io_set_view(viewed, disp, etype, filetype, datarep, info);
  if (error == MPI_SUCCESS) {
    secmpi_lock();
    secmpi_io_view_set(&viewed->view, disp, etype, filetype, datarep);
    secmpi_unlock();
  }
  return after_hints(viewed, info, error);
}

int secmpi_api_File_set_size(MPI_File file, MPI_Offset size) {
  meet(file);
  return PMPI_File_set_size(file, size);
}

int secmpi_api_File_preallocate(MPI_File file, MPI_Offset size) {
  meet(file);
  return PMPI_File_preallocate(file, size);
}

int secmpi_api_File_set_info(MPI_File file, MPI_Info info) {
  secmpi_file *hinted = meet(file);
  return after_hints(hinted, info, PMPI_File_set_info(file, info));
}

int secmpi_api_File_set_atomicity(MPI_File file, int atomic) {
  secmpi_file *known = meet(file);
  int error = PMPI_File_set_atomicity(file, known && known->locks_writes ? 1 : atomic);
  if (known && error == MPI_SUCCESS)
    known->atomic = atomic;
  return error;
}

int secmpi_api_File_get_atomicity(MPI_File file, int *flag) {
  const secmpi_file *known = find(file);
  SECMPI_CHECK(PMPI_File_get_atomicity(file, flag));
  if (known && known->locks_writes)
    *flag = known->atomic;
  return MPI_SUCCESS;
}

int secmpi_api_File_sync(MPI_File file) {
  secmpi_file *known = find(file);
  if (!known)
    return PMPI_File_sync(file);
  int own = secmpi_io_aggregators_sync(&known->aggregators);
  secmpi_io_meet(known);
  int error = PMPI_File_sync(file);
  return error != MPI_SUCCESS || own == MPI_SUCCESS ? error : secmpi_io_raise(known->native, own);
}

int secmpi_api_File_seek_shared(MPI_File file, MPI_Offset offset, int whence) {
  meet(file);
  return PMPI_File_seek_shared(file, offset, whence);
}

static int transfer(MPI_File native, secmpi_io_transfer what, MPI_Status *status) {
  secmpi_file *file = find(native);
  return file ? secmpi_io_collective(file, what, status) : unknown_file();
}

static int begin(MPI_File native, secmpi_io_transfer what) {
  secmpi_file *file = find(native);
  if (!file)
    return unknown_file();
  if (file->split.active)
    return secmpi_io_raise(file->native, MPI_ERR_IO);
  int error = secmpi_io_collective(file, what, &file->split.status);
  file->split.active = error == MPI_SUCCESS;
  return error;
}

static int end(MPI_File native, MPI_Status *status) {
  secmpi_file *file = find(native);
  if (!file)
    return unknown_file();
  if (!file->split.active)
    return secmpi_io_raise(file->native, MPI_ERR_IO);
  file->split.active = false;
  if (status != MPI_STATUS_IGNORE) {
    file->split.status.MPI_ERROR = status->MPI_ERROR;
    *status = file->split.status;
  }
  return MPI_SUCCESS;
}

/* Of the arguments `buf`, `count` and `datatype`. */
#define TRANSFER(place, offset, writes)                                                            \
  ((secmpi_io_transfer){SECMPI_IO_##place, offset, writes, buf, count, datatype})

int secmpi_api_File_read_all(MPI_File file, void *buf, int count, MPI_Datatype datatype,
                             MPI_Status *status) {
  return transfer(file, TRANSFER(AT_OWN_POINTER, 0, false), status);
}

int secmpi_api_File_read_all_begin(MPI_File file, void *buf, int count, MPI_Datatype datatype) {
  return begin(file, TRANSFER(AT_OWN_POINTER, 0, false));
}

int secmpi_api_File_read_all_end(MPI_File file, void *buf, MPI_Status *status) {
  (void)buf;
  return end(file, status);
}

int secmpi_api_File_read_at_all(MPI_File file, MPI_Offset offset, void *buf, int count,
                                MPI_Datatype datatype, MPI_Status *status) {
  return transfer(file, TRANSFER(AT_OFFSET, offset, false), status);
}

int secmpi_api_File_read_at_all_begin(MPI_File file, MPI_Offset offset, void *buf, int count,
                                      MPI_Datatype datatype) {
  return begin(file, TRANSFER(AT_OFFSET, offset, false));
}

int secmpi_api_File_read_at_all_end(MPI_File file, void *buf, MPI_Status *status) {
  (void)buf;
  return end(file, status);
}

int secmpi_api_File_read_ordered(MPI_File file, void *buf, int count, MPI_Datatype datatype,
                                 MPI_Status *status) {
  return transfer(file, TRANSFER(IN_RANK_ORDER, 0, false), status);
}

int secmpi_api_File_read_ordered_begin(MPI_File file, void *buf, int count, MPI_Datatype datatype) {
  return begin(file, TRANSFER(IN_RANK_ORDER, 0, false));
}

int secmpi_api_File_read_ordered_end(MPI_File file, void *buf, MPI_Status *status) {
  (void)buf;
  return end(file, status);
}

int secmpi_api_File_write_all(MPI_File file, const void *buf, int count, MPI_Datatype datatype,
                              MPI_Status *status) {
  return transfer(file, TRANSFER(AT_OWN_POINTER, 0, true), status);
}

int secmpi_api_File_write_all_begin(MPI_File file, const void *buf, int count,
                                    MPI_Datatype datatype) {
  return begin(file, TRANSFER(AT_OWN_POINTER, 0, true));
}

int secmpi_api_File_write_all_end(MPI_File file, const void *buf, MPI_Status *status) {
  (void)buf;
  return end(file, status);
}

int secmpi_api_File_write_at_all(MPI_File file, MPI_Offset offset, const void *buf, int count,
                                 MPI_Datatype datatype, MPI_Status *status) {
  return transfer(file, TRANSFER(AT_OFFSET, offset, true), status);
}

int secmpi_api_File_write_at_all_begin(MPI_File file, MPI_Offset offset, const void *buf, int count,
                                       MPI_Datatype datatype) {
  return begin(file, TRANSFER(AT_OFFSET, offset, true));
}

int secmpi_api_File_write_at_all_end(MPI_File file, const void *buf, MPI_Status *status) {
  (void)buf;
  return end(file, status);
}

int secmpi_api_File_write_ordered(MPI_File file, const void *buf, int count, MPI_Datatype datatype,
                                  MPI_Status *status) {
  return transfer(file, TRANSFER(IN_RANK_ORDER, 0, true), status);
}

int secmpi_api_File_write_ordered_begin(MPI_File file, const void *buf, int count,
                                        MPI_Datatype datatype) {
  return begin(file, TRANSFER(IN_RANK_ORDER, 0, true));
}

int secmpi_api_File_write_ordered_end(MPI_File file, const void *buf, MPI_Status *status) {
  (void)buf;
  return end(file, status);
}

/* These must not wait for other ranks, so they have no meeting. Their requests are native. */

int secmpi_api_File_iread_all(MPI_File file, void *buf, int count, MPI_Datatype datatype,
                              MPI_Request *request) {
  return PMPI_File_iread(file, buf, count, datatype, request);
}

int secmpi_api_File_iread_at_all(MPI_File file, MPI_Offset offset, void *buf, int count,
                                 MPI_Datatype datatype, MPI_Request *request) {
  return PMPI_File_iread_at(file, offset, buf, count, datatype, request);
}

int secmpi_api_File_iwrite_all(MPI_File file, const void *buf, int count, MPI_Datatype datatype,
                               MPI_Request *request) {
  return PMPI_File_iwrite(file, buf, count, datatype, request);
}

int secmpi_api_File_iwrite_at_all(MPI_File file, MPI_Offset offset, const void *buf, int count,
                                  MPI_Datatype datatype, MPI_Request *request) {
  return PMPI_File_iwrite_at(file, offset, buf, count, datatype, request);
}
