/* The predefined error handlers that end the job. */
#ifndef SECMPI_JOB_FATAL_H
#define SECMPI_JOB_FATAL_H

#include <mpi.h>
#include <stdbool.h>

bool secmpi_handler_is_fatal(MPI_Errhandler handler);

/* Prints which call failed, as the MPI library's own message cannot, and ends the job as the fatal
 * handler of `comm` would. For a window or a file, `comm` is MPI_COMM_NULL. `body` is __func__ of
 * a secmpi_api_* function, or words that name the call. */
_Noreturn void secmpi_job_end(MPI_Comm comm, int error, const char *body) __attribute__((cold));

#endif
