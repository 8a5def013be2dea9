#include "io/handler.h"

#include "job/fatal.h"
#include "job/job.h"

int secmpi_io_raise(MPI_File file, int error) {
  MPI_Errhandler handler;
  SECMPI_NATIVE(PMPI_File_get_errhandler(file, &handler));
  if (secmpi_handler_is_fatal(handler))
    secmpi_job_end(MPI_COMM_NULL, error, "a call on a file");
  SECMPI_NATIVE(PMPI_Errhandler_free(&handler));
  PMPI_File_call_errhandler(file, error);
  return error;
}

MPI_Errhandler secmpi_io_handler_set_aside(MPI_File file) {
  MPI_Errhandler handler;
  SECMPI_NATIVE(PMPI_File_get_errhandler(file, &handler));
  SECMPI_NATIVE(PMPI_File_set_errhandler(file, MPI_ERRORS_RETURN));
  return handler;
}

void secmpi_io_handler_restore(MPI_File file, MPI_Errhandler handler) {
  SECMPI_NATIVE(PMPI_File_set_errhandler(file, handler));
  SECMPI_NATIVE(PMPI_Errhandler_free(&handler));
}

void secmpi_io_handler_keep(MPI_File opened) {
#ifdef OPEN_MPI
  (void)opened;
#else
  MPI_Errhandler never_freed;
  SECMPI_NATIVE(PMPI_File_get_errhandler(opened, &never_freed));
#endif
}
