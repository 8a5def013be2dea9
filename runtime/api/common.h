/* What the bodies of MPI functions share. A body takes the lock, runs its checks, does its work and
 * returns through secmpi_api_leave. Each check returns an MPI error class. */
#ifndef SECMPI_API_COMMON_H
#define SECMPI_API_COMMON_H

#include "datatype/datatype.h"
#include "job/comm.h"
#include "p2p/request.h"

#define SECMPI_CHECK(expression)                                                                   \
  do {                                                                                             \
    int checked = (expression);                                                                    \
    if (SECMPI_UNLIKELY(checked != MPI_SUCCESS))                                                   \
      return checked;                                                                              \
  } while (0)

/* Calls the communicator's error handler and returns `error`. Call without the lock. `body` is
 * __func__ of a secmpi_api_* function, or the name of an MPI function. */
int secmpi_api_raise(MPI_Comm comm, int error, const char *body) __attribute__((cold));

/* Drops the lock, and raises `error` if it is one. */
static inline int secmpi_api_leave(MPI_Comm comm, int error, const char *body) {
  secmpi_unlock();
  return SECMPI_LIKELY(error == MPI_SUCCESS) ? MPI_SUCCESS : secmpi_api_raise(comm, error, body);
}

/* MPI_ERR_COMM for a null or invalid handle. Ends the job if secmpi is not running. */
int secmpi_api_unknown_comm(MPI_Comm native) __attribute__((cold));

static inline int secmpi_check_comm(MPI_Comm native, secmpi_comm **comm) {
  *comm = secmpi_comm_find(native);
  if (SECMPI_LIKELY(*comm))
    return MPI_SUCCESS;
  int error = secmpi_api_unknown_comm(native);
  return error == MPI_SUCCESS ? MPI_ERR_COMM : error;
}

static inline int secmpi_check_data(const void *buffer, int64_t count, MPI_Datatype native,
                                    secmpi_type **type) {
  if (SECMPI_UNLIKELY(count < 0))
    return MPI_ERR_COUNT;
  *type = secmpi_type_find(native);
  if (SECMPI_UNLIKELY(!*type))
    return MPI_ERR_TYPE;
  if (SECMPI_UNLIKELY(!buffer) && count && (*type)->size && !(*type)->true_lb)
    return MPI_ERR_BUFFER;
  return MPI_SUCCESS;
}

/* Accepts MPI_STATUS_IGNORE, and leaves MPI_ERROR alone. */
void secmpi_api_set_status(MPI_Status *status, const secmpi_outcome *outcome);

#endif
