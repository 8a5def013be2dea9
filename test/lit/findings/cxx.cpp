// A use is found wherever C++ can put one, and once for all of a template's instances.
// RUN: %cxx -DOMPI_SKIP_MPICXX -std=c++17 -fsyntax-only -Xclang -verify %s
#include <mpi.h>
#define SEND(data) ::PMPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD)

template <typename T> void send(T *data) { SEND(data); } // expected-warning {{pmpi-call}}
template <auto Function> void *address() { return (void *)Function; } // expected-warning {{pmpi-call}}

namespace outer {
struct Channel {
  int first = SEND(nullptr); // expected-warning {{pmpi-call}}
  int second;
  Channel() : second(SEND(nullptr)) {}    // expected-warning {{pmpi-call}}
  ~Channel() { SEND(nullptr); }           // expected-warning {{pmpi-call}}
  friend void poke() { SEND(nullptr); }   // expected-warning {{pmpi-call}}
  void wait(int code = SEND(nullptr));    // expected-warning {{pmpi-call}}
  int PMPI_Send(int);
};
int MPI_Send(int) { return 0; }
} // namespace outer

void run(int *ints, double *doubles, outer::Channel &channel) {
  send(ints);
  send(doubles);
  address<PMPI_Recv>();
  [](auto *data) { SEND(data); }(ints); // expected-warning {{pmpi-call}}
  channel.wait();
  channel.PMPI_Send(outer::MPI_Send(0));
  decltype(&PMPI_Send) none = nullptr;
}
