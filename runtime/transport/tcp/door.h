/* Accepts connections, and lets in those that greet as a rank of the job. Whatever strangers do,
 * they hold few descriptors, never the process's last, and take a small share of its time.
 * One who can read the job's traffic can still end the job, by a reset or by racing a copy of a
 * greeting. */
#ifndef SECMPI_TRANSPORT_TCP_DOOR_H
#define SECMPI_TRANSPORT_TCP_DOOR_H

#include "base/list.h"
#include "transport/tcp/interfaces.h"
#include "wire/frame.h"

typedef struct {
  int socket;
  int rank;
  int listener; /* the index of the one that it came to */
} secmpi_visitor;

typedef struct {
  int events; /* an epoll instance, which is readable when there is something to serve */
  int spare;  /* a descriptor to give up for a connection when there are no others; or -1 */
  int listeners[SECMPI_INTERFACES_MAX]; /* -1 where there is none */

  /* The owner sets these three. */
  secmpi_greeting_kind wanted;
  /* Whether only a rank could have connected from there. Such a connection is never turned away
   * for being slow to greet: its rank may be computing. May be NULL. */
  bool (*is_known)(const secmpi_inet *from);
  /* Takes over the socket, or returns false. */
  bool (*admit)(secmpi_visitor visitor, void *context);
  void *context;

  secmpi_list known, unknown; /* connections that have yet to greet, oldest first */
  unsigned unknown_count;
  bool troubled;       /* this round has met a stranger */
  uint64_t rest_until; /* the clock, or 0 */
} secmpi_door;

/* False for a failure, with errno set. Close it either way. */
bool secmpi_door_open(secmpi_door *door);

/* Sets the address's port. False for a failure, with errno set. */
bool secmpi_door_listen(secmpi_door *door, int listener, secmpi_inet *address);
void secmpi_door_stop_listening(secmpi_door *door, int listener);

/* Does a bounded amount of work, and never waits. */
void secmpi_door_serve(secmpi_door *door);

/* Finds the process one more descriptor, from a stranger or by raising its soft limit. */
bool secmpi_door_free_descriptor(secmpi_door *door);

void secmpi_door_close(secmpi_door *door);

#endif
