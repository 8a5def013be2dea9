#include "transport/tcp/socket.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The kernel cuts it down to its own limit. Connections wait there while this rank computes. */
enum { BACKLOG = 65535 };

/* An idle connection to a vanished host ends after four minutes, and one with data under way when
 * the kernel stops resending, by default after about fifteen. A busy host's kernel answers. */
enum { QUIET_SECONDS = 120, PROBE_SECONDS = 15, PROBES = 8 };

static void set(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

static int make(const secmpi_inet *like) {
  return socket(secmpi_inet_is_v4(like) ? AF_INET : AF_INET6,
                SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int give_up(int socket) {
  int error = errno;
  close(socket);
  errno = error;
  return -1;
}

/* Sets the port, if it was 0. */
static bool bind_to(int socket, secmpi_inet *address) {
  secmpi_address native;
  socklen_t length = secmpi_inet_to_socket(address, &native);
  if (bind(socket, &native.any, length) || getsockname(socket, &native.any, &length))
    return false;
  address->port = secmpi_inet_from_socket(&native.any).port;
  return true;
}

static int listen_at(secmpi_inet *address) {
  int made = make(address);
  if (made < 0)
    return -1;
  /* An earlier job's connections may linger on a port of a narrow range. */
  set(made, SOL_SOCKET, SO_REUSEADDR, address->port != 0);
  return bind_to(made, address) && !listen(made, BACKLOG) ? made : give_up(made);
}

int secmpi_socket_listen(secmpi_inet *address, secmpi_port_range ports) {
  unsigned count = ports.last - ports.first + 1U, start = (unsigned)getpid();
  int made = -1;
  /* The ranks of a host begin at different ports, so that few try one that is taken. */
  for (unsigned i = 0; i < count; i++) {
    address->port = (uint16_t)(ports.first + (start + i) % count);
    made = listen_at(address);
    if (made >= 0 || (errno != EADDRINUSE && errno != EACCES))
      break;
  }
  return made;
}

int secmpi_socket_hold_port(const secmpi_inet *like, uint16_t *port) {
  secmpi_inet any = secmpi_inet_any(like, 0);
  int made = make(like);
  if (made < 0)
    return -1;
  if (!bind_to(made, &any))
    return give_up(made);
  /* Only now, or the kernel could choose a port that another rank holds. */
  set(made, SOL_SOCKET, SO_REUSEPORT, true);
  *port = any.port;
  return made;
}

static int connect_from(const secmpi_inet *to, uint16_t from_port) {
  secmpi_inet from = secmpi_inet_any(to, from_port);
  secmpi_address native;
  socklen_t length = secmpi_inet_to_socket(to, &native);
  int made = make(to);
  if (made < 0)
    return -1;
  if (from_port) {
    set(made, SOL_SOCKET, SO_REUSEPORT, true);
    if (!bind_to(made, &from))
      return give_up(made);
  }
  return !connect(made, &native.any, length) || errno == EINPROGRESS ? made : give_up(made);
}

int secmpi_socket_connect(const secmpi_inet *to, uint16_t from_port) {
  int made = connect_from(to, from_port);
  return made < 0 && from_port && (errno == EADDRINUSE || errno == EADDRNOTAVAIL)
             ? connect_from(to, 0)
             : made;
}

int secmpi_socket_accept(int listener, secmpi_inet *from) {
  secmpi_address native = {0};
  socklen_t length = sizeof native;
  int taken = accept4(listener, &native.any, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (taken >= 0)
    *from = secmpi_inet_from_socket(&native.any);
  return taken;
}

void secmpi_socket_tune(int socket) {
  set(socket, IPPROTO_TCP, TCP_NODELAY, true);
  set(socket, IPPROTO_TCP, TCP_KEEPIDLE, QUIET_SECONDS);
  set(socket, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
  set(socket, IPPROTO_TCP, TCP_KEEPCNT, PROBES);
  set(socket, SOL_SOCKET, SO_KEEPALIVE, true);
}

int secmpi_socket_error(int socket) {
  int error = 0;
  getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
  return error;
}

bool secmpi_socket_has_delivered(int socket) {
  int unacknowledged = 0;
  ioctl(socket, SIOCOUTQ, &unacknowledged);
  return !unacknowledged;
}

void secmpi_socket_close(int socket) {
  shutdown(socket, SHUT_RDWR);
  close(socket);
}

void secmpi_socket_reset(int socket) {
  setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
  close(socket);
}
