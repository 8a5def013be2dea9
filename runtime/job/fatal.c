#include "job/fatal.h"

#include "base/log.h"
#include "job/job.h"

#include <string.h>
#include <unistd.h>

bool secmpi_handler_is_fatal(MPI_Errhandler handler) {
#ifdef MPI_ERRORS_ABORT
  if (handler == MPI_ERRORS_ABORT)
    return true;
#endif
  return handler == MPI_ERRORS_ARE_FATAL;
}

void secmpi_job_end(MPI_Comm comm, int error, const char *body) {
  static const char prefix[] = "secmpi_api_";
  bool is_body = strncmp(body, prefix, strlen(prefix)) == 0;
  char text[MPI_MAX_ERROR_STRING] = "unknown error";
  int length;
  PMPI_Error_string(error, text, &length);
  secmpi_log_last("%s%s failed on rank %d: %s", is_body ? "MPI_" : "",
                  is_body ? body + strlen(prefix) : body, secmpi_job.rank, text);
  /* Called like this, MPICH's handler only exits. Hydra can miss that, and leave the others
   * waiting for ever. */
#ifdef OPEN_MPI
  if (comm != MPI_COMM_NULL)
    PMPI_Comm_call_errhandler(comm, error);
#else
  (void)comm;
#endif
  PMPI_Abort(MPI_COMM_WORLD, error);
  /* MPICH's abort returns, and leaves the killing to its launcher. The status has eight bits. */
  _exit(error % 256 ? error : 1);
}
