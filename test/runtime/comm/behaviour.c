// Constructors among other things that go on: pending sends, callbacks and threads.
#include "works.h"

#include <pthread.h>

enum { LARGE = 1 << 20, THREADS = 3 };

static void contexts_are_apart(void) {
  enum { COUNT = 4 };
  MPI_Comm comms[COUNT] = {MPI_COMM_WORLD};
  MPI_Request requests[COUNT];
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  MPI_Comm_split(comms[1], 0, 0, &comms[2]);
  MPI_Comm_idup(comms[2], &comms[3], &requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  const int sent[COUNT] = {0, 1, 2, 3};
  for (int i = 0; i < COUNT; i++)
    MPI_Isend(&sent[i], 1, MPI_INT, (test_rank + 1) % test_size, 0, comms[i], &requests[i]);
  for (int i = COUNT - 1; i >= 0; i--) {
    int got;
    MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
    CHECK_EQ(got, i);
  }
  MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
  for (int i = 1; i < COUNT; i++)
    MPI_Comm_free(&comms[i]);
}

enum { DUP, SPLIT, SPLIT_TYPE, CREATE, GROUP, CART, GRAPH, INTER, MERGE, DISCONNECT, KINDS };

static MPI_Comm construct(int kind, MPI_Comm *inter, MPI_Group world) {
  MPI_Comm made = MPI_COMM_NULL, all = MPI_COMM_WORLD;
  int none[] = {0};
  switch (kind) {
  case DUP:
    MPI_Comm_dup(*inter, &made);
    break;
  case SPLIT:
    MPI_Comm_split(all, 0, 0, &made);
    break;
  case SPLIT_TYPE:
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
    break;
  case CREATE:
    MPI_Comm_create(all, world, &made);
    break;
  case GROUP:
    MPI_Comm_create_group(all, world, 0, &made);
    break;
  case CART:
    MPI_Cart_create(all, 1, &test_size, none, 0, &made);
    break;
  case GRAPH:
    MPI_Dist_graph_create(all, 0, none, none, none, none, MPI_INFO_NULL, 0, &made);
    break;
  case INTER:
    if (test_rank < 2)
      MPI_Intercomm_create(MPI_COMM_SELF, 0, all, !test_rank, 0, &made);
    break;
  case MERGE:
    MPI_Intercomm_merge(*inter, 0, &made);
    break;
  default:
    MPI_Comm_disconnect(inter);
  }
  return made;
}

// Rank 1 reaches the constructor only after a message that rank 0 must push from inside it.
static void pending_send_advances(void) {
  char *data = test_alloc(LARGE);
  MPI_Comm inter = make_intercomm();
  MPI_Group world;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  for (int kind = 0; kind < KINDS; kind++) {
    MPI_Request send = MPI_REQUEST_NULL;
    if (test_rank == 0) {
      test_fill(data, LARGE, (uint64_t)kind);
      MPI_Isend(data, LARGE, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &send);
    } else if (test_rank == 1) {
      MPI_Recv(data, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      CHECK_FILLED(data, LARGE, (uint64_t)kind);
    }
    MPI_Comm made = construct(kind, &inter, world);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    if (made != MPI_COMM_NULL)
      check_works_and_free(made);
  }
  MPI_Group_free(&world);
  free(data);
}

// Rank 1 calls only after it has heard that rank 0's calls have returned.
static void idup_and_free_never_wait(void) {
  MPI_Comm doomed, copy;
  MPI_Request request;
  MPI_Comm_dup(MPI_COMM_WORLD, &doomed);
  if (test_rank == 1)
    MPI_Recv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Comm_free(&doomed);
  MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
  if (test_rank == 0)
    MPI_Ssend(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  check_works_and_free(copy);
}

// The ranks reach the blocking constructor with the duplication at different stages.
static void constructors_overlap_idup(void) {
  for (int round = 0; round < 12; round++) {
    MPI_Comm copy, other;
    MPI_Request request;
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    if (round % 2)
      MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &other);
    else
      MPI_Comm_dup(MPI_COMM_WORLD, &other);
    check_works_and_free(other);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_works_and_free(copy);
  }
}

static void requests_outlive_their_communicator(void) {
  MPI_Comm comm;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  char *out = test_alloc(LARGE), *in = test_alloc(LARGE);
  int mirror = test_size - 1 - test_rank;
  MPI_Comm_split(MPI_COMM_WORLD, 0, mirror, &comm);
  test_fill(out, LARGE, (uint64_t)test_rank);
  MPI_Irecv(in, LARGE, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &requests[0]);
  MPI_Isend(out, LARGE, MPI_BYTE, test_rank, 0, comm, &requests[1]);
  MPI_Comm_free(&comm);
  CHECK_MPI(MPI_Waitall(2, requests, statuses));
  CHECK_EQ(statuses[0].MPI_SOURCE, test_rank);
  CHECK_FILLED(in, LARGE, (uint64_t)mirror);
  free(out);
  free(in);
}

static int callbacks, verdict;

static int on_copy(MPI_Comm old, int keyval, void *state, void *in, void *out, int *keep) {
  (void)keyval, (void)state;
  check_works(old);
  *(void **)out = in;
  *keep = 1;
  callbacks++;
  return MPI_SUCCESS;
}

static int on_delete(MPI_Comm comm, int keyval, void *value, void *state) {
  (void)keyval, (void)value, (void)state;
  MPI_Comm child;
  CHECK_MPI(MPI_Comm_split(comm, 0, 0, &child));
  check_works_and_free(child);
  check_works(comm);
  callbacks++;
  return verdict;
}

static void callbacks_communicate(void) {
  int keyval;
  MPI_Comm first, second, third;
  MPI_Request request;
  MPI_Comm_create_keyval(on_copy, on_delete, &keyval, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &first);
  MPI_Comm_set_errhandler(first, MPI_ERRORS_RETURN);
  MPI_Comm_set_attr(first, keyval, NULL);
  CHECK_MPI(MPI_Comm_dup(first, &second));
  CHECK_MPI(MPI_Comm_idup(first, &third, &request));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK_EQ(callbacks, 2);
#ifdef OPEN_MPI // MPICH takes a failed callback for a fatal error
  verdict = MPI_ERR_OTHER;
  CHECK(MPI_Comm_free(&first) != MPI_SUCCESS);
  verdict = MPI_SUCCESS;
  callbacks--;
#endif
  check_works_and_free(first);
  check_works_and_free(second);
  check_works_and_free(third);
  CHECK_EQ(callbacks, 5);
  MPI_Comm_free_keyval(&keyval);
}

static MPI_Comm own_comms[THREADS];

static void *construct_in_thread(void *own) {
  int index = (int)((MPI_Comm *)own - own_comms);
  MPI_Comm made;
  MPI_Group world;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  for (int round = 0; round < 5; round++) {
    CHECK_MPI(MPI_Comm_split(own_comms[index], 0, index % 2 ? -test_rank : 0, &made));
    check_works_and_free(made);
    CHECK_MPI(MPI_Comm_create_group(MPI_COMM_WORLD, world, index, &made));
    check_works_and_free(made);
  }
  MPI_Group_free(&world);
  return NULL;
}

static void threads_construct_at_once(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    MPI_Comm_dup(MPI_COMM_WORLD, &own_comms[i]);
  for (int i = 0; i < THREADS; i++)
    CHECK_EQ(pthread_create(&threads[i], NULL, construct_in_thread, &own_comms[i]), 0);
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
    MPI_Comm_free(&own_comms[i]);
  }
}

static const struct test_case cases[] = {
    TEST_CASE(contexts_are_apart),
    TEST_CASE_ON(2, pending_send_advances),
    TEST_CASE_ON(2, idup_and_free_never_wait),
    TEST_CASE(constructors_overlap_idup),
    TEST_CASE(requests_outlive_their_communicator),
    TEST_CASE(callbacks_communicate),
    TEST_CASE(threads_construct_at_once),
};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_MULTIPLE, cases);
}
