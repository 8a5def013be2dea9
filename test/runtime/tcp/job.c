// Usage: tcp_job [ENDING]
// Every pair talks. Each rank then prints its number, where it listens, and its transport to each
// of the others. With an ending, rank 1 goes on to:
//
//   abort, exit   end itself, with status 7
//   reset, close  cut its connection to rank 0, and live on
#include "harness.h"
#include "transport/tcp/socket.h"

#include <unistd.h>

enum { STATUS = 7, SECONDS = 60 };

static void describe(void) {
  char line[256];
  int length = snprintf(line, sizeof line, "rank %d %s", test_rank,
                        secmpi_tcp.by_rank
                            ? secmpi_inet_text(&secmpi_tcp.directory.ranks[test_rank].address).text
                        : harness.listens ? "listened"
                                          : "never-listened");
  for (int rank = 0; rank < test_size; rank++)
    if (rank != test_rank)
      length +=
          snprintf(line + length, sizeof line - (size_t)length, " %s", harness_transport(rank));
  // In one piece: MPICH makes stdout unbuffered, and its launcher would mix the ranks' lines.
  snprintf(line + length, sizeof line - (size_t)length, "\n");
  fputs(line, stdout);
  fflush(stdout);
}

_Noreturn static void end(const char *how) {
  int socket = secmpi_tcp.by_rank[0]->out->socket;
  if (strcmp(how, "abort") == 0)
    MPI_Abort(MPI_COMM_WORLD, STATUS);
  if (strcmp(how, "exit") == 0)
    exit(STATUS);
  (strcmp(how, "reset") == 0 ? secmpi_socket_reset : secmpi_socket_close)(socket);
  for (;;)
    pause();
}

int main(int argc, char **argv) {
  alarm(SECONDS);
  CHECK_MPI(MPI_Init(&argc, &argv));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
  for (int rank = 0; rank < test_size; rank++)
    if (rank != test_rank)
      harness_exchange(rank);
  describe();
  harness_meet();
  if (argc > 1 && test_rank == 1)
    end(argv[1]);
  // Writes too, which must not raise SIGPIPE.
  while (argc > 1 && strcmp(argv[1], "reset") == 0)
    harness_send(8, 1);
  if (argc > 1)
    harness_receive(8, 1);
  CHECK_MPI(MPI_Finalize());
  return 0;
}
