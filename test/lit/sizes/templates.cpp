// Templates and std::array give a size.
// RUN: %cxx -DOMPI_SKIP_MPICXX -O2 %remarks %s 2>&1 | FileCheck %s --implicit-check-not=remark:
#include <array>
#include <mpi.h>

template <typename T> MPI_Datatype typeOf();
template <> MPI_Datatype typeOf<int>() { return MPI_INT; }
template <> MPI_Datatype typeOf<double>() { return MPI_DOUBLE; }

template <typename Container> static void send(const Container &values) {
  MPI_Send(values.data(), values.size(), typeOf<typename Container::value_type>(), 0, 0,
           MPI_COMM_WORLD);
}

void run(const std::array<double, 3> &point, const std::array<int, 10> &counts) {
  send(point);  // CHECK: remark: secmpi: MPI_Send specialised for 24 bytes
  send(counts); // CHECK: remark: secmpi: MPI_Send specialised for 40 bytes
}
