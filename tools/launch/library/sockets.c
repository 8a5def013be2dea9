/* Hands the TCP sockets of launchers and MPI libraries to the tunnel, and leaves a local socket in
 * the place of each. The object that makes a call decides whose socket it is, so the program's own
 * stay as they are. */
#include "base/log.h"
#include "end.h"
#include "launchers.h"
#include "library/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <string.h>

static bool is_tcp(int socket) {
  int protocol = 0;
  socklen_t bytes = sizeof protocol;
  return getsockopt(socket, SOL_SOCKET, SO_PROTOCOL, &protocol, &bytes) == 0 &&
         protocol == IPPROTO_TCP;
}

static bool belongs_to_mpi(int socket, void *caller) {
  const secmpi_process *process = secmpi_process_get();
  Dl_info info;
  struct link_map *object;
  if (!*process->tunnel || !is_tcp(socket) ||
      !dladdr1(caller, &info, (void **)&object, RTLD_DL_LINKMAP))
    return false;
  return *object->l_name ? secmpi_launchers_name_library(object->l_name) : process->is_launcher;
}

static bool stands_in(int socket, secmpi_end *end) {
  struct sockaddr_storage name;
  socklen_t length = sizeof name;
  int saved = errno;
  bool found = secmpi_process_get()->getsockname(socket, (struct sockaddr *)&name, &length) == 0 &&
               secmpi_end_from_name(&name, length, end);
  errno = saved;
  return found;
}

static int give_address(const secmpi_address *address, struct sockaddr *to, socklen_t *length) {
  socklen_t whole = secmpi_address_length(address);
  memcpy(to, address, *length < whole ? *length : whole);
  *length = whole;
  return 0;
}

/* The process cannot go on without: it would speak in clear. */
static _Noreturn void give_up(void) {
  secmpi_fatal("cannot hand a connection to the tunnel of `secmpi launch` on this host: %s",
               strerror(errno));
}

static int ask(secmpi_tunnel_request request, secmpi_tunnel_files files) {
  int line = secmpi_tunnel_ask(secmpi_process_get()->tunnel, request, files);
  if (line < 0)
    give_up();
  return line;
}

/* Read `flags` before the tunnel has the TCP socket, since it changes them. */
static void replace(int tcp, int flags, const secmpi_end *end, int local) {
  if (!secmpi_end_name(local, end) || fcntl(local, F_SETFL, flags) != 0 ||
      dup3(local, tcp, fcntl(tcp, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0) < 0)
    give_up();
  close(local);
}

/* A local socket cannot show that it is still connecting. The peer's kernel answers whatever the
 * peer is doing, so waiting here cannot deadlock. An address that drops packets does hold up the
 * caller until TCP gives up. */
static bool finish_connecting(int tcp) {
  int error = 0;
  socklen_t bytes = sizeof error;
  if ((errno != EINPROGRESS && errno != EINTR) ||
      TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = tcp, .events = POLLOUT}, 1, -1)) < 0 ||
      getsockopt(tcp, SOL_SOCKET, SO_ERROR, &error, &bytes) != 0)
    return false;
  errno = error;
  return !error;
}

static int connect_through_tunnel(int tcp) {
  secmpi_end end;
  int pair[2], flags = fcntl(tcp, F_GETFL);
  if (!secmpi_end_of_tcp(tcp, &end))
    give_up();
  if (!end.peer.any.sa_family) {
    errno = ECONNRESET;
    return -1;
  }
  if (secmpi_end_is_local(&end))
    return 0;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
    give_up();
  /* The kernel limits the descriptors that a user has under way, so wait until these have arrived.
   */
  int line = ask(SECMPI_TUNNEL_CONNECT, (secmpi_tunnel_files){2, {tcp, pair[1]}});
  (void)TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = line, .events = POLLIN}, 1, -1));
  close(line);
  close(pair[1]);
  replace(tcp, flags, &end, pair[0]);
  return 0;
}

/* The tunnel sends each connection once it has authenticated. */
static int take_connection(int line, struct sockaddr *address, socklen_t *length, int flags) {
  secmpi_tunnel_files files;
  secmpi_end end;
  ssize_t bytes = secmpi_tunnel_receive(line, &end, sizeof end, &files);
  if (bytes < 0)
    return -1;
  if (!bytes || files.count != 1) {
    errno = bytes ? EMFILE : EINVAL; /* the latter as for a listener that was shut down */
    return -1;
  }
  int taken = files.items[0];
  (void)fcntl(taken, F_SETFD, flags & SOCK_CLOEXEC ? FD_CLOEXEC : 0);
  (void)fcntl(taken, F_SETFL, flags & SOCK_NONBLOCK ? O_NONBLOCK : 0);
  if (address)
    give_address(&end.peer, address, length);
  return taken;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
SECMPI_EXPORTED int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t length) {
  const secmpi_process *process = secmpi_process_get();
  secmpi_end end;
  if (!belongs_to_mpi(socket, __builtin_return_address(0))) {
    if (!stands_in(socket, &end))
      return process->connect(socket, address, length);
    errno = EISCONN;
    return -1;
  }
  if (process->connect(socket, address, length) != 0 && !finish_connecting(socket))
    return -1;
  return address.__sockaddr__->sa_family == AF_UNSPEC ? 0 : connect_through_tunnel(socket);
}

SECMPI_EXPORTED int listen(int socket, int backlog) {
  const secmpi_process *process = secmpi_process_get();
  secmpi_end end;
  if (!belongs_to_mpi(socket, __builtin_return_address(0)))
    return stands_in(socket, &end) ? 0 : process->listen(socket, backlog);
  /* Strangers must not fill the queue before the tunnel has emptied it. */
  if (process->listen(socket, SOMAXCONN) != 0)
    return -1;
  int flags = fcntl(socket, F_GETFL);
  if (!secmpi_end_of_tcp(socket, &end))
    give_up();
  if (!secmpi_address_is_loopback(&end.own))
    replace(socket, flags, &end, ask(SECMPI_TUNNEL_LISTEN, (secmpi_tunnel_files){1, {socket}}));
  return 0;
}

SECMPI_EXPORTED int accept4(int socket, __SOCKADDR_ARG address, socklen_t *length, int flags) {
  secmpi_end end;
  return stands_in(socket, &end) ? take_connection(socket, address.__sockaddr__, length, flags)
                                 : secmpi_process_get()->accept4(socket, address, length, flags);
}

SECMPI_EXPORTED int accept(int socket, __SOCKADDR_ARG address, socklen_t *length) {
  secmpi_end end;
  return stands_in(socket, &end) ? take_connection(socket, address.__sockaddr__, length, 0)
                                 : secmpi_process_get()->accept(socket, address, length);
}

SECMPI_EXPORTED int getsockname(int socket, __SOCKADDR_ARG address, socklen_t *length) {
  secmpi_end end;
  return stands_in(socket, &end) ? give_address(&end.own, address.__sockaddr__, length)
                                 : secmpi_process_get()->getsockname(socket, address, length);
}

SECMPI_EXPORTED int getpeername(int socket, __SOCKADDR_ARG address, socklen_t *length) {
  secmpi_end end;
  if (!stands_in(socket, &end))
    return secmpi_process_get()->getpeername(socket, address, length);
  if (end.peer.any.sa_family)
    return give_address(&end.peer, address.__sockaddr__, length);
  errno = ENOTCONN;
  return -1;
}

/* The tunnel chooses the options of TCP and IP itself. */
SECMPI_EXPORTED int setsockopt(int socket, int level, int name, const void *value,
                               socklen_t bytes) {
  secmpi_end end;
  if (level != SOL_SOCKET && stands_in(socket, &end))
    return 0;
  return secmpi_process_get()->setsockopt(socket, level, name, value, bytes);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
