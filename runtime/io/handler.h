/* A file's error handler: raises the runtime's errors, and keeps those of its own calls from the
 * program. Call without the engine lock. */
#ifndef SECMPI_IO_HANDLER_H
#define SECMPI_IO_HANDLER_H

#include <mpi.h>

/* Returns `error`. */
int secmpi_io_raise(MPI_File file, int error);

/* Between these two, errors on `file` are returned. It may be MPI_FILE_NULL. */
MPI_Errhandler secmpi_io_handler_set_aside(MPI_File file);
void secmpi_io_handler_restore(MPI_File file, MPI_Errhandler handler);

/* Call for each file that was opened. MPICH lets it inherit the default handler without a
 * reference, and later drops one, after which that handler could not be restored. */
void secmpi_io_handler_keep(MPI_File opened);

#endif
