// Solves Poisson's equation by conjugate gradients, with a band of the grid's rows on each rank.
// Each iteration has two halo exchanges and two sums of one number, so latency is what counts.
//
//   secmpicxx -O2 conjugate_gradient.cpp -o cg && mpirun -np 4 ./cg
//
// Add -Rpass=secmpi to see the plugin find each message's size through the Row type.
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <mpi.h>
#include <vector>

namespace {

constexpr int Width = 64, RowsPerRank = 16, MostIterations = 2000;
using Row = std::array<double, Width>;
using Band = std::vector<Row>;

struct Neighbours {
  int Above, Below;
};

// Sends a row one way, and returns the one that comes from the other: zeros at the grid's edge.
Row shift(const Row &Out, int To, int From) {
  Row In{};
  MPI_Sendrecv(Out.data(), Out.size(), MPI_DOUBLE, To, 0, In.data(), In.size(), MPI_DOUBLE, From, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return In;
}

// The matrix is never stored: it is the five-point Laplacian.
Band multiply(const Band &X, Neighbours Ranks) {
  const Row Top = shift(X.back(), Ranks.Below, Ranks.Above);
  const Row Bottom = shift(X.front(), Ranks.Above, Ranks.Below);
  Band Y(RowsPerRank);
  for (int I = 0; I < RowsPerRank; I++) {
    const Row &Up = I > 0 ? X[I - 1] : Top, &Down = I + 1 < RowsPerRank ? X[I + 1] : Bottom;
    for (int J = 0; J < Width; J++)
      Y[I][J] = 4 * X[I][J] - Up[J] - Down[J] - (J > 0 ? X[I][J - 1] : 0) -
                (J + 1 < Width ? X[I][J + 1] : 0);
  }
  return Y;
}

double dot(const Band &X, const Band &Y) {
  double Sum = 0;
  for (int I = 0; I < RowsPerRank; I++)
    for (int J = 0; J < Width; J++)
      Sum += X[I][J] * Y[I][J];
  MPI_Allreduce(MPI_IN_PLACE, &Sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return Sum;
}

// X + Factor * Y
Band combine(Band X, double Factor, const Band &Y) {
  for (int I = 0; I < RowsPerRank; I++)
    for (int J = 0; J < Width; J++)
      X[I][J] += Factor * Y[I][J];
  return X;
}

Band solve(const Band &B, Neighbours Ranks, int &Iterations) {
  Band X(RowsPerRank), Residual = B, Direction = B;
  double Norm = dot(B, B);
  const double Goal = 1e-20 * Norm;
  for (Iterations = 0; Norm > Goal && Iterations < MostIterations; Iterations++) {
    const Band Product = multiply(Direction, Ranks);
    const double Step = Norm / dot(Direction, Product), Before = Norm;
    X = combine(X, Step, Direction);
    Residual = combine(Residual, -Step, Product);
    Norm = dot(Residual, Residual);
    Direction = combine(Residual, Norm / Before, Direction);
  }
  return X;
}

} // namespace

int main(int Argc, char **Argv) {
  int Rank = 0, Size = 0, Iterations = 0;
  MPI_Init(&Argc, &Argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &Size);
  const Neighbours Ranks{Rank > 0 ? Rank - 1 : MPI_PROC_NULL,
                         Rank + 1 < Size ? Rank + 1 : MPI_PROC_NULL};

  // Choose the answer, derive the problem from it, and see whether the solver finds it again.
  Band Answer(RowsPerRank);
  for (int I = 0; I < RowsPerRank; I++)
    for (int J = 0; J < Width; J++)
      Answer[I][J] = std::cos(0.01 * J * (Rank * RowsPerRank + I));
  const Band Miss = combine(solve(multiply(Answer, Ranks), Ranks, Iterations), -1, Answer);
  const double Error = std::sqrt(dot(Miss, Miss));
  if (Rank == 0)
    std::printf("%d unknowns, %d iterations: error %.1e\n", Size * RowsPerRank * Width, Iterations,
                Error);

  MPI_Finalize();
  return Error < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
}
