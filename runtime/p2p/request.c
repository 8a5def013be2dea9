#include "p2p/request.h"

uint64_t secmpi_request_completions;

static secmpi_handles handles;

MPI_Request secmpi_request_open(secmpi_request *request, const secmpi_request_kind *kind,
                                secmpi_comm *comm, bool persistent) {
  *request = (secmpi_request){.kind = kind,
                              .comm = secmpi_comm_hold(comm),
                              .outcome = SECMPI_EMPTY_OUTCOME,
                              .handle = secmpi_handle_new(&handles, request),
                              .persistent = persistent,
                              .active = !persistent};
  return SECMPI_HANDLE_FROM_INT(MPI_Request, request->handle);
}

static void destroy(secmpi_request *request) {
  secmpi_comm *comm = request->comm;
  request->kind->destroy(request);
  secmpi_comm_release(comm);
}

void secmpi_request_complete(secmpi_request *request) {
  request->complete = true;
  secmpi_request_completions++;
  if (!request->handle)
    destroy(request);
}

void secmpi_request_free(secmpi_request *request) {
  secmpi_handle_free(&handles, request->handle);
  request->handle = 0;
  if (request->complete || !request->active)
    destroy(request);
}

secmpi_request *secmpi_request_find(MPI_Request handle) {
  return secmpi_handle_object(&handles, SECMPI_HANDLE_TO_INT(handle));
}
