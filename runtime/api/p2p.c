/* Sends and receives. */
#include "api/p2p.h"

#include "api/calls.h"
#include "p2p/buffered.h"

static inline int check(const secmpi_p2p_arguments *arguments, secmpi_comm *comm,
                        secmpi_order *order) {
  *order = (secmpi_order){.mode = arguments->mode,
                          .buffer = (void *)arguments->buffer,
                          .count = arguments->count,
                          .comm = comm,
                          .rank = arguments->rank,
                          .tag = arguments->tag,
                          .plan = arguments->plan};
  SECMPI_CHECK(secmpi_check_data(order->buffer, order->count, arguments->datatype, &order->type));
  return secmpi_check_envelope(comm, order->rank, order->tag, order->mode == SECMPI_MODE_RECEIVE);
}

static inline int run(const secmpi_p2p_arguments *arguments, int count, MPI_Comm native,
                      MPI_Status *status) {
  secmpi_comm *comm;
  secmpi_transfer transfers[2];
  secmpi_outcome outcome;
  SECMPI_CHECK(secmpi_check_comm(native, &comm));
  for (int i = 0; i < count; i++)
    SECMPI_CHECK(check(&arguments[i], comm, &transfers[i].order));
  int error = secmpi_transfer_run(transfers, count, &outcome);
  secmpi_api_set_status(status, &outcome);
  return error;
}

int secmpi_p2p_blocking(const secmpi_p2p_arguments *arguments, int count, MPI_Comm comm,
                        MPI_Status *status, const char *body) {
  secmpi_lock();
  return secmpi_api_leave(comm, run(arguments, count, comm, status), body);
}

static inline int begin(const secmpi_p2p_arguments *arguments, int count, MPI_Comm native,
                        bool persistent, MPI_Request *request) {
  secmpi_comm *comm;
  secmpi_order orders[2];
  SECMPI_CHECK(secmpi_check_comm(native, &comm));
  for (int i = 0; i < count; i++)
    SECMPI_CHECK(check(&arguments[i], comm, &orders[i]));
  return secmpi_transfer_request(orders, count, persistent, request);
}

int secmpi_p2p_request(const secmpi_p2p_arguments *arguments, int count, MPI_Comm comm,
                       bool persistent, MPI_Request *request, const char *body) {
  secmpi_lock();
  return secmpi_api_leave(comm, begin(arguments, count, comm, persistent, request), body);
}

#define ARGUMENTS(mode, rank)                                                                      \
  (secmpi_p2p_arguments) {                                                                         \
    SECMPI_MODE_##mode, buf, count, datatype, rank, tag, NULL                                      \
  }

/* The three forms of one send mode. A ready send is a standard one, as MPI allows. */
#define SENDS(mode, blocking, immediate, persistent)                                               \
  int blocking(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,               \
               MPI_Comm comm) {                                                                    \
    return secmpi_p2p_blocking(&ARGUMENTS(mode, dest), 1, comm, MPI_STATUS_IGNORE, __func__);      \
  }                                                                                                \
  int immediate(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,              \
                MPI_Comm comm, MPI_Request *request) {                                             \
    return secmpi_p2p_request(&ARGUMENTS(mode, dest), 1, comm, false, request, __func__);          \
  }                                                                                                \
  int persistent(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,             \
                 MPI_Comm comm, MPI_Request *request) {                                            \
    return secmpi_p2p_request(&ARGUMENTS(mode, dest), 1, comm, true, request, __func__);           \
  }

SENDS(STANDARD, secmpi_api_Send, secmpi_api_Isend, secmpi_api_Send_init)
SENDS(STANDARD, secmpi_api_Rsend, secmpi_api_Irsend, secmpi_api_Rsend_init)
SENDS(SYNCHRONOUS, secmpi_api_Ssend, secmpi_api_Issend, secmpi_api_Ssend_init)
SENDS(BUFFERED, secmpi_api_Bsend, secmpi_api_Ibsend, secmpi_api_Bsend_init)

int secmpi_api_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                    MPI_Status *status) {
  return secmpi_p2p_blocking(&ARGUMENTS(RECEIVE, source), 1, comm, status, __func__);
}

int secmpi_api_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                     MPI_Comm comm, MPI_Request *request) {
  return secmpi_p2p_request(&ARGUMENTS(RECEIVE, source), 1, comm, false, request, __func__);
}

int secmpi_api_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                         MPI_Comm comm, MPI_Request *request) {
  return secmpi_p2p_request(&ARGUMENTS(RECEIVE, source), 1, comm, true, request, __func__);
}

#define EXCHANGE                                                                                   \
  (secmpi_p2p_arguments[]) {                                                                       \
    {SECMPI_MODE_STANDARD, sendbuf, sendcount, sendtype, dest, sendtag, NULL}, {                   \
      SECMPI_MODE_RECEIVE, recvbuf, recvcount, recvtype, source, recvtag, NULL                     \
    }                                                                                              \
  }

#define REPLACEMENT                                                                                \
  (secmpi_p2p_arguments[]) {                                                                       \
    {SECMPI_MODE_COPIED, buf, count, datatype, dest, sendtag, NULL}, {                             \
      SECMPI_MODE_RECEIVE, buf, count, datatype, source, recvtag, NULL                             \
    }                                                                                              \
  }

int secmpi_api_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest,
                        int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                        int source, int recvtag, MPI_Comm comm, MPI_Status *status) {
  return secmpi_p2p_blocking(EXCHANGE, 2, comm, status, __func__);
}

int secmpi_api_Isendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest,
                         int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                         int source, int recvtag, MPI_Comm comm, MPI_Request *request) {
  return secmpi_p2p_request(EXCHANGE, 2, comm, false, request, __func__);
}

int secmpi_api_Sendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag,
                                int source, int recvtag, MPI_Comm comm, MPI_Status *status) {
  return secmpi_p2p_blocking(REPLACEMENT, 2, comm, status, __func__);
}

int secmpi_api_Isendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag,
                                 int source, int recvtag, MPI_Comm comm, MPI_Request *request) {
  return secmpi_p2p_request(REPLACEMENT, 2, comm, false, request, __func__);
}

/* The MPI library keeps the buffer, and so judges the arguments. */
int secmpi_api_Buffer_attach(void *buffer, int size) {
  SECMPI_CHECK(PMPI_Buffer_attach(buffer, size));
  secmpi_lock();
  secmpi_buffered_attach((uint64_t)size);
  secmpi_unlock();
  return MPI_SUCCESS;
}

int secmpi_api_Buffer_detach(void *buffer_addr, int *size) {
  secmpi_lock();
  secmpi_buffered_detach();
  secmpi_unlock();
  return PMPI_Buffer_detach(buffer_addr, size);
}

int secmpi_api_Type_free(MPI_Datatype *datatype) {
  secmpi_lock();
  bool later = datatype && secmpi_type_free_later(*datatype);
  secmpi_unlock();
  if (!later)
    return PMPI_Type_free(datatype);
  *datatype = MPI_DATATYPE_NULL;
  return MPI_SUCCESS;
}
