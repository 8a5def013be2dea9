/* Duplicating and freeing communicators. Attribute callbacks run inside the native calls, where the
 * old communicator is still published and the lock is not held, so they may communicate. */
#include "api/calls.h"
#include "api/comm/begin.h"
#include "api/common.h"
#include "base/memory.h"
#include "coll/internal.h"
#include "p2p/native.h"

#include <stdlib.h>

static void expect_twin(secmpi_construction *construction) {
  secmpi_comm *everyone = secmpi_construction_everyone(construction->parent);
  uint64_t context = secmpi_construction_meet(everyone);
  secmpi_comm_release(everyone);
  construction->child = secmpi_construction_twin(construction->parent, context);
}

int secmpi_api_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm) {
  secmpi_construction construction;
  SECMPI_CHECK(secmpi_construction_begin(&construction, comm, __func__));
  if (newcomm)
    expect_twin(&construction);
  secmpi_unlock();
  return secmpi_construction_finish(&construction, PMPI_Comm_dup(comm, newcomm), newcomm);
}

int secmpi_api_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm) {
  secmpi_construction construction;
  SECMPI_CHECK(secmpi_construction_begin(&construction, comm, __func__));
  if (newcomm)
    expect_twin(&construction);
  secmpi_unlock();
  int code = PMPI_Comm_dup_with_info(comm, info, newcomm);
  return secmpi_construction_finish(&construction, code, newcomm);
}

/* MPI_Comm_idup: the native duplication, then the broadcast of the context id. */
typedef struct {
  secmpi_request request;
  secmpi_construction construction;
  secmpi_comm *everyone;
  secmpi_op native, broadcast;
  secmpi_schedule *schedule; /* of the broadcast */
  uint64_t context;
  MPI_Comm made;
} duplication;

static void destroy_duplication(secmpi_request *request) {
  free(SECMPI_CONTAINER_OF(request, duplication, request));
}

static const secmpi_request_kind duplication_kind = {.destroy = destroy_duplication};

static void on_broadcast(secmpi_op *op) {
  duplication *dup = SECMPI_CONTAINER_OF(op, duplication, broadcast);
  secmpi_comm_release(dup->everyone);
  dup->construction.parent->duplicating--;
  dup->construction.child = secmpi_construction_twin(dup->construction.parent, dup->context);
  secmpi_construction_adopt(&dup->construction, dup->made);
  secmpi_request_complete(&dup->request);
}

/* The broadcast may start no sooner. Sending makes native progress, and between two duplications of
 * one parent Open MPI would then order their rounds differently on each rank. MPICH ends each with
 * a blocking receive, which hangs behind more unread records than libfabric's TCP will hold. */
static void on_native(secmpi_op *op) {
  duplication *dup = SECMPI_CONTAINER_OF(op, duplication, native);
  secmpi_schedule_launch(dup->schedule, &dup->broadcast);
}

/* Call without the lock. Puts a request of ours in place of the native one. */
static void follow_duplication(const secmpi_construction *construction, MPI_Comm made,
                               MPI_Request *request) {
  duplication *dup = secmpi_alloc(1, sizeof *dup);
  dup->construction = *construction;
  dup->made = made;
  dup->native.on_done = on_native;
  dup->broadcast.on_done = on_broadcast;
  MPI_Request native = *request;
  secmpi_lock();
  *request = secmpi_request_open(&dup->request, &duplication_kind, construction->parent, false);
  construction->parent->duplicating++;
  dup->everyone = secmpi_construction_everyone(construction->parent);
  if (!dup->everyone->rank)
    dup->context = secmpi_comm_fresh_context();
  dup->schedule =
      secmpi_coll_prepare_bcast_bytes(dup->everyone, &dup->context, sizeof dup->context, 0);
  secmpi_op_watch(&dup->native, native);
  secmpi_unlock();
}

int secmpi_api_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request) {
  secmpi_construction construction;
  SECMPI_CHECK(secmpi_construction_begin_alone(&construction, comm, __func__));
  SECMPI_CHECK(secmpi_api_leave(comm, request ? MPI_SUCCESS : MPI_ERR_ARG, __func__));
  SECMPI_CHECK(PMPI_Comm_idup(comm, newcomm, request));
  follow_duplication(&construction, *newcomm, request);
  return MPI_SUCCESS;
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
int secmpi_api_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
                                   MPI_Request *request) {
  secmpi_construction construction;
  SECMPI_CHECK(secmpi_construction_begin_alone(&construction, comm, __func__));
  SECMPI_CHECK(secmpi_api_leave(comm, request ? MPI_SUCCESS : MPI_ERR_ARG, __func__));
  SECMPI_CHECK(PMPI_Comm_idup_with_info(comm, info, newcomm, request));
  follow_duplication(&construction, *newcomm, request);
  return MPI_SUCCESS;
}
#endif

static bool returns_errors(MPI_Comm native) {
  MPI_Errhandler handler;
  SECMPI_NATIVE(PMPI_Comm_get_errhandler(native, &handler));
  bool returns = handler == MPI_ERRORS_RETURN;
  SECMPI_NATIVE(PMPI_Errhandler_free(&handler));
  return returns;
}

/* Pending requests hold the communicator, and so outlive its native handle. */
static int dispose(MPI_Comm *handle, int (*native_call)(MPI_Comm *), bool meet) {
  secmpi_lock();
  bool freeable = handle && *handle != MPI_COMM_WORLD && *handle != MPI_COMM_SELF;
  secmpi_comm *comm = freeable ? secmpi_comm_find(*handle) : NULL;
  if (comm) {
    comm->errors_return = returns_errors(*handle);
    if (meet)
      secmpi_coll_barrier(comm);
  }
  secmpi_unlock();
  int code = native_call(handle);
  if (comm && *handle == MPI_COMM_NULL) {
    secmpi_lock();
    secmpi_comm_withdraw(comm);
    secmpi_unlock();
  }
  return code;
}

int secmpi_api_Comm_free(MPI_Comm *comm) {
  return dispose(comm, PMPI_Comm_free, false);
}

int secmpi_api_Comm_disconnect(MPI_Comm *comm) {
  return dispose(comm, PMPI_Comm_disconnect, true);
}
