#include "support/test.h"
#include "wire/marker.h"
#include "wire/traffic.h"

enum { TAG = 5, READY_TAG = 6 };

typedef int blocking_send(const void *, traffic_count, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, traffic_count, MPI_Datatype, int, int, MPI_Comm,
                         MPI_Request *);

// Every rank sends to the next one in a ring.
struct ring {
  MPI_Comm comm;
  int next, previous, bytes;
  char *out, *in;
  const char *name;
  char label[128];
};

static void begin(struct ring *ring, const char *calls) {
  snprintf(ring->label, sizeof ring->label, "%s %s", calls, ring->name);
  marker_fill(ring->out, ring->bytes, ring->label);
  memset(ring->in, 0, ring->bytes);
}

static void finish(const struct ring *ring, MPI_Request *request) {
  CHECK_MPI(MPI_Wait(request, MPI_STATUS_IGNORE));
  if (*request != MPI_REQUEST_NULL)
    CHECK_MPI(MPI_Request_free(request));
  marker_check(ring->in, ring->bytes, ring->label);
}

// Returns once the next rank has posted its receive too, as a ready send requires.
static MPI_Request post(const struct ring *ring, bool persistent) {
  MPI_Request request;
  CHECK_MPI((persistent ? MPI_Recv_init : MPI_Irecv)(ring->in, ring->bytes, MPI_BYTE,
                                                     ring->previous, TAG, ring->comm, &request));
  if (persistent)
    CHECK_MPI(MPI_Start(&request));
  CHECK_MPI(MPI_Sendrecv(NULL, 0, MPI_BYTE, ring->previous, READY_TAG, NULL, 0, MPI_BYTE,
                         ring->next, READY_TAG, ring->comm, MPI_STATUS_IGNORE));
  return request;
}

static void blocking(struct ring *ring, const char *calls, blocking_send *send) {
  begin(ring, calls);
  MPI_Request receive = post(ring, false);
  CHECK_MPI(send(ring->out, ring->bytes, MPI_BYTE, ring->next, TAG, ring->comm));
  finish(ring, &receive);
}

static void with_request(struct ring *ring, const char *calls, request_send *send) {
  bool persistent = strstr(calls, "_init") != NULL;
  begin(ring, calls);
  MPI_Request request, receive = post(ring, persistent);
  CHECK_MPI(send(ring->out, ring->bytes, MPI_BYTE, ring->next, TAG, ring->comm, &request));
  if (persistent)
    CHECK_MPI(MPI_Startall(1, &request));
  finish(ring, &receive);
  finish(ring, &request);
}

static MPI_Request start(struct ring *ring, const char *calls) {
  MPI_Request request;
  begin(ring, calls);
  CHECK_MPI(MPI_Isend(ring->out, ring->bytes, MPI_BYTE, ring->next, TAG, ring->comm, &request));
  return request;
}

static void receives(struct ring *ring) {
  MPI_Message message;
  MPI_Request receive, send = start(ring, "Recv");
  CHECK_MPI(MPI_Recv(ring->in, ring->bytes, MPI_BYTE, MPI_ANY_SOURCE, TAG, ring->comm,
                     MPI_STATUS_IGNORE));
  finish(ring, &send);

  send = start(ring, "Mrecv");
  CHECK_MPI(MPI_Mprobe(ring->previous, TAG, ring->comm, &message, MPI_STATUS_IGNORE));
  CHECK_MPI(MPI_Mrecv(ring->in, ring->bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE));
  finish(ring, &send);

  send = start(ring, "Imrecv");
  CHECK_MPI(MPI_Mprobe(ring->previous, TAG, ring->comm, &message, MPI_STATUS_IGNORE));
  CHECK_MPI(MPI_Imrecv(ring->in, ring->bytes, MPI_BYTE, &message, &receive));
  finish(ring, &receive);
  finish(ring, &send);
}

static void exchanges(struct ring *ring) {
  MPI_Request request = MPI_REQUEST_NULL;
  begin(ring, "Sendrecv");
  CHECK_MPI(MPI_Sendrecv(ring->out, ring->bytes, MPI_BYTE, ring->next, TAG, ring->in, ring->bytes,
                         MPI_BYTE, ring->previous, TAG, ring->comm, MPI_STATUS_IGNORE));
  finish(ring, &request);

  begin(ring, "Sendrecv_replace");
  memcpy(ring->in, ring->out, ring->bytes);
  CHECK_MPI(MPI_Sendrecv_replace(ring->in, ring->bytes, MPI_BYTE, ring->next, TAG, ring->previous,
                                 TAG, ring->comm, MPI_STATUS_IGNORE));
  finish(ring, &request);

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
  begin(ring, "Isendrecv");
  CHECK_MPI(MPI_Isendrecv(ring->out, ring->bytes, MPI_BYTE, ring->next, TAG, ring->in, ring->bytes,
                          MPI_BYTE, ring->previous, TAG, ring->comm, &request));
  finish(ring, &request);

  begin(ring, "Isendrecv_replace");
  memcpy(ring->in, ring->out, ring->bytes);
  CHECK_MPI(MPI_Isendrecv_replace(ring->in, ring->bytes, MPI_BYTE, ring->next, TAG, ring->previous,
                                  TAG, ring->comm, &request));
  finish(ring, &request);

  MPI_Request pair[2];
  begin(ring, "Psend_init,Precv_init");
  CHECK_MPI(MPI_Precv_init(ring->in, 1, ring->bytes, MPI_BYTE, ring->previous, TAG, ring->comm,
                           MPI_INFO_NULL, &pair[0]));
  CHECK_MPI(MPI_Psend_init(ring->out, 1, ring->bytes, MPI_BYTE, ring->next, TAG, ring->comm,
                           MPI_INFO_NULL, &pair[1]));
  CHECK_MPI(MPI_Startall(2, pair));
  CHECK_MPI(MPI_Pready(0, pair[1]));
  finish(ring, &pair[0]);
  finish(ring, &pair[1]);
#endif
}

// Data that the runtime has to pack takes a path of its own.
static void strided(struct ring *ring) {
  MPI_Datatype every_other;
  CHECK_MPI(MPI_Type_vector(ring->bytes / MARKER_PERIOD, MARKER_PERIOD, 2 * MARKER_PERIOD, MPI_BYTE,
                            &every_other));
  CHECK_MPI(MPI_Type_commit(&every_other));
  begin(ring, "Send strided");
  memcpy(ring->out + ring->bytes, ring->out, ring->bytes);
  MPI_Request receive = post(ring, false);
  CHECK_MPI(MPI_Send(ring->out, 1, every_other, ring->next, TAG, ring->comm));
  finish(ring, &receive);
  CHECK_MPI(MPI_Type_free(&every_other));
}

void traffic_point_to_point(const struct traffic *traffic) {
  struct ring ring = {.comm = traffic->comm,
                      .next = (traffic->rank + 1) % traffic->size,
                      .previous = (traffic->rank + traffic->size - 1) % traffic->size,
                      .bytes = traffic->bytes,
                      .out = test_alloc(2 * traffic->bytes),
                      .in = test_alloc(traffic->bytes),
                      .name = traffic->name};
  int room = 3 * (traffic->bytes + MPI_BSEND_OVERHEAD);
  void *attached = test_alloc(room);
  CHECK_MPI(MPI_Buffer_attach(attached, room));

  blocking(&ring, "Send", MPI_Send);
  blocking(&ring, "Bsend", MPI_Bsend);
  blocking(&ring, "Ssend", MPI_Ssend);
  blocking(&ring, "Rsend", MPI_Rsend);
  with_request(&ring, "Isend,Irecv", MPI_Isend);
  with_request(&ring, "Ibsend", MPI_Ibsend);
  with_request(&ring, "Issend", MPI_Issend);
  with_request(&ring, "Irsend", MPI_Irsend);
  with_request(&ring, "Send_init,Recv_init", MPI_Send_init);
  with_request(&ring, "Bsend_init", MPI_Bsend_init);
  with_request(&ring, "Ssend_init", MPI_Ssend_init);
  with_request(&ring, "Rsend_init", MPI_Rsend_init);
  receives(&ring);
  exchanges(&ring);
  strided(&ring);

  CHECK_MPI(MPI_Buffer_detach(&attached, &room));
  free(attached);
  free(ring.out);
  free(ring.in);
}
