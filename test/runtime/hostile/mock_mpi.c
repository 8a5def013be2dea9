#include "mock_mpi.h"

#include "base/log.h"
#include "support/test.h"

#include <unistd.h>

// A rank sleeps only after so many empty polls that the runtime has done all it can alone.
enum { REQUESTS_MAX = 1024, POLLS_BEFORE_SLEEP = 1100, LONGEST_DELAY = 40 };
enum { COMMUNICATORS = CHUNKS + 1 };

struct request {
  bool used, persistent, active, waiting;
  enum channel channel;
  void *buffer;
  size_t capacity;
  int source, tag;
  int reduction; // -1 unless it is one
  const struct packet *packet;
  unsigned delay;
};

static struct link *network;
static int self;
static bool (*buffers_sound)(void);
static MPI_Comm copies[COMMUNICATORS];
static int copies_given, reductions;
static MPI_Comm_delete_attr_function *tear_down;
static struct test_random delays;

static struct request requests[REQUESTS_MAX];
static struct request *posted[REQUESTS_MAX]; // unmatched receives, in order
static int posted_count;
static bool taken[PACKETS_MAX];
static int first_untaken, packets_seen;
static unsigned empty_polls, events_seen;

void mock_start(void) {
  int level;
  CHECK_MPI(PMPI_Init_thread(NULL, NULL, MPI_THREAD_SINGLE, &level));
  unsetenv("MPIR_CVAR_CH4_NETMOD"); // it describes the real library, not this one
  for (int i = 0; i < COMMUNICATORS; i++)
    CHECK_MPI(PMPI_Comm_dup(MPI_COMM_SELF, &copies[i]));
}

static void abort_early(void) {
  mock_exit(ABORTED);
}

void mock_become(struct link *link, int rank, bool (*sound)(void)) {
  secmpi_log_set_abort_hook(abort_early); // as a launcher ends the job when a rank exits
  network = link;
  test_rank = self = rank;
  buffers_sound = sound;
  delays.state = link->delay_seed * RANKS + (uint64_t)rank;
}

void mock_exit(enum fate fate) {
  link_leave(network, self, fate != FINISHED);
  _exit(buffers_sound() ? (int)fate : WRONG_DATA);
}

static struct request *request_of(MPI_Request handle) {
  return handle == MPI_REQUEST_NULL ? NULL : &requests[(intptr_t)handle - 1];
}

static struct request *new_request(MPI_Request *handle, MPI_Comm comm) {
  intptr_t index = 0;
  while (requests[index].used)
    CHECK(++index < REQUESTS_MAX);
  requests[index] = (struct request){
      .used = true, .active = true, .channel = comm == copies[CHUNKS], .reduction = -1};
  *handle = (MPI_Request)(index + 1); // NOLINT(performance-no-int-to-ptr)
  empty_polls = 0;
  return &requests[index];
}

static unsigned some_delay(void) {
  return network->delay_seed ? (unsigned)test_random_below(&delays, LONGEST_DELAY) : 0;
}

static void withdraw(int at) {
  CHECK(posted[at]);
  posted[at]->waiting = false;
  for (posted_count--; at < posted_count; at++)
    posted[at] = posted[at + 1];
}

static bool offer(const struct packet *packet) {
  for (int at = 0; at < posted_count; at++) {
    struct request *request = posted[at];
    if (request->channel == packet->channel &&
        (request->source == MPI_ANY_SOURCE || request->source == packet->source) &&
        (request->tag == MPI_ANY_TAG || request->tag == packet->tag)) {
      request->packet = packet;
      request->delay = some_delay();
      withdraw(at);
      return true;
    }
  }
  return false;
}

static void match(void) {
  packets_seen = network->count;
  for (int i = first_untaken; i < packets_seen; i++) {
    const struct packet *packet = &network->packets[i];
    taken[i] =
        taken[i] || packet->destination != self || link_is_shared(packet->channel) || offer(packet);
  }
  while (first_untaken < packets_seen && taken[first_untaken])
    first_untaken++;
}

static void post(struct request *request) {
  request->active = request->waiting = true;
  request->packet = NULL;
  posted[posted_count++] = request;
  match();
}

// Data lands only now, so a runtime that reads a buffer too soon reads something else.
static bool finish(MPI_Request *handle, MPI_Status *status) {
  struct request *request = request_of(*handle);
  if (!request || !request->active || request->waiting)
    return false;
  const struct packet *packet = request->packet;
  if (packet && packet->channel == RECORDS && packet->source == network->stalled_source)
    return false;
  if (request->delay) {
    request->delay--;
    empty_polls = 0;
    return false;
  }
  if (request->reduction >= 0 && !link_reduced(network, request->reduction, request->buffer))
    return false;
  status->MPI_ERROR = MPI_SUCCESS;
  if (packet) {
    bool fits = packet->length <= request->capacity;
    memcpy(request->buffer, network->bytes + packet->offset,
           fits ? packet->length : request->capacity);
    PMPI_Status_set_elements(status, MPI_BYTE, (int)packet->length);
    status->MPI_SOURCE = packet->source;
    status->MPI_TAG = packet->tag;
    status->MPI_ERROR = fits ? MPI_SUCCESS : MPI_ERR_TRUNCATE;
  }
  request->active = false;
  if (!request->persistent)
    PMPI_Request_free(handle);
  empty_polls = 0;
  return true;
}

void mock_note_progress(void) {
  empty_polls = 0;
}

void mock_note_poll(void) {
  if (++empty_polls > POLLS_BEFORE_SLEEP) {
    if (!link_wait(network, self, &events_seen))
      mock_exit(STUCK);
    empty_polls = 0;
  }
}

static void poll_link(void) {
  mock_note_poll();
  if (network->count > packets_seen)
    match();
}

int PMPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  MPI_Status mine = {0};
  poll_link();
  *flag = *request == MPI_REQUEST_NULL || finish(request, &mine);
  if (status != MPI_STATUS_IGNORE)
    *status = mine;
  return mine.MPI_ERROR;
}

int PMPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                  int array_of_indices[], MPI_Status array_of_statuses[]) {
  int error = MPI_SUCCESS;
  poll_link();
  *outcount = 0;
  for (int i = 0; i < incount; i++) {
    if (!finish(&array_of_requests[i], &array_of_statuses[*outcount]))
      continue;
    if (array_of_statuses[*outcount].MPI_ERROR != MPI_SUCCESS)
      error = MPI_ERR_IN_STATUS;
    array_of_indices[(*outcount)++] = i;
  }
  return error;
}

int PMPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request) {
  CHECK(datatype == MPI_BYTE);
  struct request *made = new_request(request, comm);
  made->delay = some_delay();
  link_send(network, (struct packet){self, dest, tag, made->channel, 0, (size_t)count}, buf);
  return MPI_SUCCESS;
}

int PMPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                   MPI_Request *request) {
  CHECK(datatype == MPI_BYTE);
  struct request *made = new_request(request, comm);
  made->persistent = true;
  made->active = false;
  made->buffer = buf;
  made->capacity = (size_t)count;
  made->source = source;
  made->tag = tag;
  return MPI_SUCCESS;
}

int PMPI_Start(MPI_Request *request) {
  post(request_of(*request));
  return MPI_SUCCESS;
}

int PMPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
               MPI_Request *request) {
  PMPI_Recv_init(buf, count, datatype, source, tag, comm, request);
  request_of(*request)->persistent = false;
  return PMPI_Start(request);
}

// The index of the oldest record that no receive has taken, or -1.
static int probe(int source, int tag, MPI_Comm comm) {
  CHECK(source == MPI_ANY_SOURCE && tag == MPI_ANY_TAG && comm == copies[RECORDS]);
  match();
  for (int i = first_untaken; i < packets_seen; i++)
    if (!taken[i] && network->packets[i].channel == RECORDS) {
      empty_polls = 0;
      return i;
    }
  return -1;
}

int PMPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
  CHECK(status == MPI_STATUS_IGNORE);
  *flag = probe(source, tag, comm) >= 0;
  return MPI_SUCCESS;
}

int PMPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                 MPI_Status *status) {
  CHECK(status == MPI_STATUS_IGNORE);
  poll_link();
  intptr_t index = probe(source, tag, comm);
  *flag = index >= 0;
  if (*flag) {
    taken[index] = true;
    *message = (MPI_Message)(index + 1); // NOLINT(performance-no-int-to-ptr)
  }
  return MPI_SUCCESS;
}

int PMPI_Imrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message,
                MPI_Request *request) {
  CHECK(type == MPI_BYTE);
  struct request *made = new_request(request, copies[RECORDS]);
  made->buffer = buf;
  made->capacity = (size_t)count;
  made->packet = &network->packets[(intptr_t)*message - 1];
  made->delay = some_delay();
  *message = MPI_MESSAGE_NULL;
  network->probed++;
  return MPI_SUCCESS;
}

// The MPI transport chooses by this whether to probe.
int PMPI_Get_library_version(char *version, int *resultlen) {
  bool probing = network && network->way == OVER_PROBING_MPI;
  *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "a mock%s",
                        probing ? "\nMPICH Device: ch4:ucx" : "\nMPICH configure: --without-ucx");
  return MPI_SUCCESS;
}

int PMPI_Cancel(MPI_Request *request) {
  for (int at = 0; at < posted_count; at++)
    if (posted[at] == request_of(*request))
      withdraw(at);
  return MPI_SUCCESS;
}

int PMPI_Wait(MPI_Request *request, MPI_Status *status) {
  int done = 0;
  while (!done)
    PMPI_Test(request, &done, status);
  return MPI_SUCCESS;
}

int PMPI_Request_free(MPI_Request *request) {
  request_of(*request)->used = false;
  *request = MPI_REQUEST_NULL;
  return MPI_SUCCESS;
}

int PMPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                    MPI_Comm comm, MPI_Request *request) {
  CHECK(sendbuf == MPI_IN_PLACE && count == 1 && datatype == MPI_INT && op == MPI_MIN);
  CHECK(reductions < REDUCTIONS);
  struct request *made = new_request(request, comm);
  made->buffer = recvbuf;
  made->reduction = reductions++;
  link_contribute(network, made->reduction, *(int *)recvbuf);
  return MPI_SUCCESS;
}

int PMPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request) {
  CHECK(comm == MPI_COMM_WORLD && copies_given < COMMUNICATORS);
  *newcomm = copies[copies_given++];
  *request = MPI_REQUEST_NULL;
  return MPI_SUCCESS;
}

int PMPI_Comm_free(MPI_Comm *comm) {
  *comm = MPI_COMM_NULL;
  return MPI_SUCCESS;
}

int PMPI_Comm_rank(MPI_Comm comm, int *rank) {
  *rank = comm == MPI_COMM_WORLD ? self : 0;
  return MPI_SUCCESS;
}

int PMPI_Comm_size(MPI_Comm comm, int *size) {
  *size = comm == MPI_COMM_WORLD ? RANKS : 1;
  return MPI_SUCCESS;
}

int PMPI_Init(int *argc, char ***argv) {
  (void)argc, (void)argv;
  return MPI_SUCCESS;
}

// The runtime's teardown is the callback of its attribute on MPI_COMM_SELF.
int __real_PMPI_Comm_create_keyval(MPI_Comm_copy_attr_function *, MPI_Comm_delete_attr_function *,
                                   int *, void *);
int __wrap_PMPI_Comm_create_keyval(MPI_Comm_copy_attr_function *copy,
                                   MPI_Comm_delete_attr_function *delete, int *keyval,
                                   void *extra) {
  if (!tear_down)
    tear_down = delete;
  return __real_PMPI_Comm_create_keyval(copy, delete, keyval, extra);
}

int __wrap_PMPI_Finalize(void) {
  return tear_down(MPI_COMM_SELF, 0, NULL, NULL);
}

int __real_PMPI_Finalize(void);
void mock_stop(void) {
  CHECK_EQ(__real_PMPI_Finalize(), MPI_SUCCESS);
}

int PMPI_Abort(MPI_Comm comm, int errorcode) {
  (void)comm, (void)errorcode;
  mock_exit(ABORTED);
}

// The link puts an idle rank to sleep, after a number of polls that these would only draw out.
int __wrap_sched_yield(void) {
  return 0;
}

int __wrap_nanosleep(const struct timespec *duration, struct timespec *left) {
  (void)duration, (void)left;
  return 0;
}

// A failed rank waits for the launcher to end the job. If a connection broke while all ranks were
// alive, it would wait in vain.
unsigned __wrap_sleep(unsigned seconds) {
  (void)seconds;
  if (network->way == OVER_TCP && !link_is_over(network))
    return 0;
  while (link_wait(network, self, &events_seen))
    continue;
  mock_exit(STUCK);
}
