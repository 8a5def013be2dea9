// The MPI library's own calls for native.py, which then needs to know no handle or constant.
// An error ends the job, under MPI's default handler.
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
  int source, tag, length;
} envelope;

static MPI_Comm copies[2];

static MPI_Request *new_request(void) {
  MPI_Request *request = malloc(sizeof(MPI_Request));
  if (!request)
    abort();
  return request;
}

void native_init(int *rank, int *size) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, size);
}

MPI_Request *native_duplicate(int copy) {
  MPI_Request *request = new_request();
  MPI_Comm_idup(MPI_COMM_WORLD, &copies[copy], request);
  return request;
}

MPI_Request *native_minimum(int copy, int *value) {
  MPI_Request *request = new_request();
  MPI_Iallreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_MIN, copies[copy], request);
  return request;
}

MPI_Request *native_send(int copy, int to, int tag, const char *data, int length) {
  MPI_Request *request = new_request();
  MPI_Isend(data, length, MPI_BYTE, to, tag, copies[copy], request);
  return request;
}

// Frees the request once it is complete.
bool native_test(MPI_Request *request) {
  int complete = 0;
  MPI_Test(request, &complete, MPI_STATUS_IGNORE);
  if (complete)
    free(request);
  return complete;
}

// A negative source or tag stands for any. Only probes get wildcards: with MPICH's ucx netmod, a
// wildcard receive hangs if its message is already waiting.
bool native_probe(int copy, int source, int tag, envelope *found) {
  int waiting = 0;
  MPI_Status status;
  MPI_Iprobe(source < 0 ? MPI_ANY_SOURCE : source, tag < 0 ? MPI_ANY_TAG : tag, copies[copy],
             &waiting, &status);
  if (!waiting)
    return false;
  *found = (envelope){.source = status.MPI_SOURCE, .tag = status.MPI_TAG};
  MPI_Get_count(&status, MPI_BYTE, &found->length);
  return true;
}

MPI_Request *native_receive(int copy, const envelope *found, char *data) {
  MPI_Request *request = new_request();
  MPI_Irecv(data, found->length, MPI_BYTE, found->source, found->tag, copies[copy], request);
  return request;
}

void native_free(int copy) {
  MPI_Comm_free(&copies[copy]);
}

void native_finalize(void) {
  MPI_Finalize();
}
