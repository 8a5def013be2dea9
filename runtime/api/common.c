#include "api/common.h"

#include "base/log.h"
#include "job/fatal.h"

static bool ends_the_job(MPI_Comm comm) {
  MPI_Errhandler handler;
  if (PMPI_Comm_get_errhandler(comm, &handler) != MPI_SUCCESS)
    return false; /* a fatal one would not have let that call return */
  bool fatal = secmpi_handler_is_fatal(handler);
  PMPI_Errhandler_free(&handler);
  return fatal;
}

int secmpi_api_raise(MPI_Comm comm, int error, const char *body) {
  secmpi_lock();
  if (!secmpi_comm_find(comm))
    comm = MPI_COMM_WORLD;
  secmpi_unlock();
  if (ends_the_job(comm))
    secmpi_job_end(comm, error, body);
  PMPI_Comm_call_errhandler(comm, error);
  return error;
}

int secmpi_api_unknown_comm(MPI_Comm native) {
  if (!secmpi_job.running) {
    int initialized;
    PMPI_Initialized(&initialized);
    if (!initialized)
      secmpi_fatal("the program communicates before MPI_Init");
    if (secmpi_job.size)
      secmpi_fatal("the program communicates after MPI_Finalize");
    secmpi_fatal("MPI was started by a direct call of PMPI_Init, so no keys were agreed: "
                 "call MPI_Init or MPI_Init_thread");
  }
  int size;
  if (native && native != MPI_COMM_NULL && PMPI_Comm_size(native, &size) == MPI_SUCCESS)
    secmpi_fatal(
        "the program uses a communicator that it has freed, or one that a direct PMPI call "
        "made, which cannot be protected: make it with the MPI_ function");
  return MPI_ERR_COMM;
}

void secmpi_api_set_status(MPI_Status *status, const secmpi_outcome *outcome) {
  if (status == MPI_STATUS_IGNORE)
    return;
  status->MPI_SOURCE = outcome->source;
  status->MPI_TAG = outcome->tag;
#ifdef OPEN_MPI
  status->_ucount = outcome->bytes;
  status->_cancelled = outcome->cancelled;
#else
  PMPI_Status_set_elements_x(status, MPI_BYTE, (MPI_Count)outcome->bytes);
  PMPI_Status_set_cancelled(status, outcome->cancelled);
#endif
}
