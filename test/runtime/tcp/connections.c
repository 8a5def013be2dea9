// How connections are made, and what strangers can do about it. Needs 4 ranks. The cases run in
// order, since several need a pair that has not talked yet.
#include "harness.h"
#include "strangers.h"
#include "transport/tcp/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CROWD = 3000, STRANGERS_HELD = 32 };

static void start_up_leaves_no_connection(void) {
  CHECK_EQ(harness.connects, 1);
  int listeners = 0;
  for (int i = 0; i < SECMPI_INTERFACES_MAX; i++)
    listeners += secmpi_tcp.door.listeners[i] >= 0;
  CHECK_EQ(listeners, 1);
  for (int rank = 0; rank < test_size; rank++) {
    CHECK(rank == test_rank || strcmp(harness_transport(rank), "tcp") == 0);
    CHECK_EQ(harness_connections(rank), 0);
  }
}

// Ranks 0 and 1.
static void a_first_send_needs_no_receiver(void) {
  if (test_rank == 0)
    harness_send(1000, 1);
  harness_meet();
  if (test_rank == 1)
    harness_receive(1000, 0);
  if (test_rank < 2) {
    harness_exchange(!test_rank);
    CHECK_EQ(harness_connections(!test_rank), 1);
    CHECK_EQ(harness.connects, test_rank ? 1 : 2);
  }
}

// Ranks 2 and 3. Neither has polled when the other connects.
static void two_connections_become_one(void) {
  int other = 5 - test_rank, connects = harness.connects;
  if (test_rank > 1)
    harness_send(8, other);
  harness_meet();
  const secmpi_tcp_peer *peer = secmpi_tcp.by_rank[test_rank ^ 1];
  if (test_rank == 2) {
    harness_receive(8, other);
    // A rank that computes for minutes finds the old connection reset, and not just closed.
    CHECK(!setsockopt(peer->accepted.socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                      sizeof(struct linger)));
  }
  harness_meet();
  while (test_rank == 3 && peer->out != &peer->accepted)
    harness_poll();
  harness_meet();
  while (test_rank == 2 && harness_connections(other) > 1)
    harness_poll();
  harness_meet();
  if (test_rank < 2)
    return;
  CHECK_EQ(harness.connects, connects + 1);
  while (harness_connections(other) > 1)
    harness_poll();
  if (test_rank == 3)
    harness_receive(8, other);
  harness_exchange(other);
}

// Ranks 0 and 2. The connection seems made, as when a full queue has dropped it, and is then reset.
static void a_greeting_that_is_lost_is_made_again(void) {
  MPI_Request request;
  int value = -1, lost = -1, connects = harness.connects;
  harness.stalls_greeting = test_rank == 0;
  if (test_rank == 0)
    CHECK_MPI(MPI_Isend(&test_rank, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, &request));
  harness.stalls_greeting = false;
  harness_meet();
  if (test_rank == 2) {
    // No packet has this many hops left, so all are dropped. A filter would need privileges.
    int hops = 255;
    lost = secmpi_socket_accept(secmpi_tcp.door.listeners[0], &(secmpi_inet){0});
    CHECK(!setsockopt(lost, IPPROTO_IP, IP_MINTTL, &hops, sizeof hops));
  }
  harness_meet();
  while (test_rank == 0 && !secmpi_tcp.by_rank[2]->greeted)
    harness_poll();
  harness_meet();
  if (test_rank == 2) {
    secmpi_socket_reset(lost);
    CHECK_MPI(MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    CHECK_EQ(value, 0);
  } else if (test_rank == 0) {
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(harness.connects, connects + 2);
  }
  if (test_rank % 2 == 0)
    harness_exchange(2 - test_rank);
}

static void a_short_message_is_one_write_and_one_read(void) {
  enum { ROUNDS = 100 };
  harness_state before = harness;
  for (int i = 0; i < 2 * ROUNDS && test_rank < 2; i++)
    (i % 2 == test_rank ? harness_send : harness_receive)(8, !test_rank);
  CHECK_EQ(harness.sends - before.sends, test_rank < 2 ? ROUNDS : 0);
  CHECK_EQ(harness.receives - before.receives, test_rank < 2 ? ROUNDS : 0);
}

// Rank 0's native send finishes only if rank 1's library runs while it waits in secmpi.
static void the_library_is_still_polled(void) {
  MPI_Request request;
  if (test_rank == 1)
    CHECK_MPI(PMPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request));
  harness_meet();
  if (test_rank == 0) {
    usleep(20000);
    CHECK_MPI(PMPI_Ssend(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD));
    harness_send(8, 1);
  } else if (test_rank == 1) {
    harness_receive(8, 0);
    CHECK_MPI(PMPI_Wait(&request, MPI_STATUS_IGNORE));
  }
}

// Rank 2 has connected to rank 1 and gone to compute before it could greet. Rank 0 has a live
// connection, whose greeting the strangers copy.
static void strangers_displace_nobody(void) {
  MPI_Request request;
  int connects = harness.connects, value = 0;
  strangers crowd = {0};
  if (test_rank == 2) {
    harness.stalls_greeting = true;
    CHECK_MPI(MPI_Isend(&test_rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request));
    harness.stalls_greeting = false;
  }
  harness_meet();
  if (test_rank == 1) {
    crowd = strangers_prepare(CROWD, 0);
    int before = descriptors_open(), held = strangers_come(crowd, true) - before;
    CHECK_EQ(held, STRANGERS_HELD + 1);
  }
  harness_meet();
  if (test_rank == 2) {
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(harness.connects, connects + 1);
  }
  if (test_rank < 2)
    harness_exchange(!test_rank);
  if (test_rank == 1) {
    CHECK_MPI(MPI_Recv(&value, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    CHECK_EQ(value, 2);
    strangers_leave(crowd);
  }
}

static rlim_t soft_limit(rlim_t wanted) {
  struct rlimit limit;
  CHECK(!getrlimit(RLIMIT_NOFILE, &limit));
  limit.rlim_cur = wanted ? wanted : limit.rlim_cur;
  CHECK(!setrlimit(RLIMIT_NOFILE, &limit));
  return limit.rlim_cur;
}

static int use_up_descriptors(void) {
  int count = 0;
  while (dup(STDERR_FILENO) >= 0)
    count++;
  CHECK_EQ(errno, EMFILE);
  return count;
}

// Rank 3 has a few descriptors left, and then none. Ranks 0 and 1 are new to it.
static void strangers_take_no_last_descriptor(void) {
  enum { LIMIT = 200, LEFT = 5 };
  if (test_rank == 3) {
    strangers first = strangers_prepare(200, 2), second = strangers_prepare(200, 2);
    soft_limit(LIMIT);
    use_up_descriptors();
    for (int i = 1; i <= LEFT; i++)
      close(LIMIT - i);
    strangers_come(first, false);
    CHECK_EQ(use_up_descriptors(), LEFT);
    strangers_come(second, false);
    CHECK_EQ(soft_limit(0), LIMIT);
    strangers_leave(first);
    strangers_leave(second);
    use_up_descriptors();
  }
  harness_meet();
  if (test_rank == 0 || test_rank == 3)
    harness_exchange(3 - test_rank);
  if (test_rank == 3) {
    CHECK(soft_limit(0) > LIMIT);
    use_up_descriptors();
    harness_send(8, 1);
  } else if (test_rank == 1) {
    harness_receive(8, 3);
  }
}

static void fork_and(void (*act)(int bytes, int rank)) {
  int status;
  pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    alarm(30);
    act(8, 0);
    _exit(0);
  }
  CHECK_EQ(waitpid(child, &status, 0), child);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 1);
}

static void a_child_cannot_use_the_sockets(void) {
  if (test_rank == 0)
    harness_send(8, 1);
  harness_meet();
  if (test_rank == 1) {
    const int all[] = {secmpi_tcp.events,
                       secmpi_tcp.door.events,
                       secmpi_tcp.door.spare,
                       secmpi_tcp.door.listeners[0],
                       secmpi_tcp.directory.held_port,
                       secmpi_tcp.by_rank[0]->accepted.socket};
    for (size_t i = 0; i < TEST_LENGTH(all); i++)
      CHECK_EQ(fcntl(all[i], F_GETFD), FD_CLOEXEC);
    fork_and(harness_receive);
    fork_and(harness_send);
    harness_receive(8, 0);
  } else if (test_rank == 0) {
    CHECK_EQ(fcntl(secmpi_tcp.by_rank[1]->dialed.socket, F_GETFD), FD_CLOEXEC);
  }
  if (test_rank < 2)
    harness_exchange(!test_rank);
}

static const struct test_case cases[] = {TEST_CASE(start_up_leaves_no_connection),
                                         TEST_CASE(a_first_send_needs_no_receiver),
                                         TEST_CASE(two_connections_become_one),
                                         TEST_CASE(a_short_message_is_one_write_and_one_read),
                                         TEST_CASE(a_greeting_that_is_lost_is_made_again),
                                         TEST_CASE(the_library_is_still_polled),
                                         TEST_CASE(a_child_cannot_use_the_sockets),
                                         TEST_CASE(strangers_displace_nobody),
                                         TEST_CASE(strangers_take_no_last_descriptor)};

int main(int argc, char **argv) {
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
  CHECK_EQ(test_size, 4);
  for (size_t i = 0; i < TEST_LENGTH(cases); i++) {
    test_name = cases[i].name;
    cases[i].run();
    harness_meet();
  }
  if (test_rank == 3)
    soft_limit(2 * soft_limit(0)); // for the library's teardown
  CHECK_MPI(MPI_Finalize());
  return 0;
}
