// Heat spreading over a square plate: a five-point stencil on a 2D grid of ranks, with the halo
// exchange hidden behind the interior's update. Nothing here knows about secmpi.
//
//   secmpicc -O2 stencil.c -o stencil -lm && mpirun -np 4 ./stencil
//
// Add -Rpass=secmpi to see which calls the plugin specialised: the tile's size is a constant.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { TILE = 256, STEPS = 100 };
static const double DIFFUSION = 0.2, PI = 3.14159265358979323846;

// One rank's cells, in a frame of its neighbours' cells. At the plate's edge the frame stays cold.
typedef double tile[TILE + 2][TILE + 2];

struct grid {
  MPI_Comm comm;
  MPI_Datatype column;
  int shape[2], place[2];
  int up, down, left, right; // MPI_PROC_NULL at the edge
};

static struct grid make_grid(void) {
  struct grid grid = {0};
  int size, rank;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 2, grid.shape);
  MPI_Cart_create(MPI_COMM_WORLD, 2, grid.shape, (int[]){0, 0}, 1, &grid.comm);
  MPI_Comm_rank(grid.comm, &rank);
  MPI_Cart_coords(grid.comm, rank, 2, grid.place);
  MPI_Cart_shift(grid.comm, 0, 1, &grid.up, &grid.down);
  MPI_Cart_shift(grid.comm, 1, 1, &grid.left, &grid.right);
  MPI_Type_vector(TILE, 1, TILE + 2, MPI_DOUBLE, &grid.column);
  MPI_Type_commit(&grid.column);
  return grid;
}

static void start_exchange(const struct grid *grid, tile heat, MPI_Request *requests) {
  MPI_Irecv(&heat[0][1], TILE, MPI_DOUBLE, grid->up, 0, grid->comm, requests++);
  MPI_Irecv(&heat[TILE + 1][1], TILE, MPI_DOUBLE, grid->down, 0, grid->comm, requests++);
  MPI_Irecv(&heat[1][0], 1, grid->column, grid->left, 0, grid->comm, requests++);
  MPI_Irecv(&heat[1][TILE + 1], 1, grid->column, grid->right, 0, grid->comm, requests++);
  MPI_Isend(&heat[1][1], TILE, MPI_DOUBLE, grid->up, 0, grid->comm, requests++);
  MPI_Isend(&heat[TILE][1], TILE, MPI_DOUBLE, grid->down, 0, grid->comm, requests++);
  MPI_Isend(&heat[1][1], 1, grid->column, grid->left, 0, grid->comm, requests++);
  MPI_Isend(&heat[1][TILE], 1, grid->column, grid->right, 0, grid->comm, requests);
}

static void update(tile now, tile next, int top, int bottom, int left, int right) {
  for (int i = top; i <= bottom; i++)
    for (int j = left; j <= right; j++)
      next[i][j] = now[i][j] + DIFFUSION * (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] +
                                            now[i][j + 1] - 4 * now[i][j]);
}

static void step(const struct grid *grid, tile now, tile next) {
  MPI_Request requests[8];
  start_exchange(grid, now, requests);
  update(now, next, 2, TILE - 1, 2, TILE - 1);
  MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
  update(now, next, 1, 1, 1, TILE);
  update(now, next, TILE, TILE, 1, TILE);
  update(now, next, 2, TILE - 1, 1, 1);
  update(now, next, 2, TILE - 1, TILE, TILE);
}

// A product of sine waves keeps its shape and only fades, so the right answer is known.
static double wave_number(const struct grid *grid, int axis) {
  return 5 * PI / (grid->shape[axis] * TILE + 1);
}

static double exact(const struct grid *grid, int i, int j, int steps) {
  double y = wave_number(grid, 0), x = wave_number(grid, 1);
  double fading = 1 - DIFFUSION * (4 - 2 * cos(y) - 2 * cos(x));
  return pow(fading, steps) * sin(y * (grid->place[0] * TILE + i)) *
         sin(x * (grid->place[1] * TILE + j));
}

int main(int argc, char **argv) {
  static tile heat[2];
  MPI_Init(&argc, &argv);
  struct grid grid = make_grid();
  for (int i = 1; i <= TILE; i++)
    for (int j = 1; j <= TILE; j++)
      heat[0][i][j] = exact(&grid, i, j, 0);

  for (int n = 0; n < STEPS; n++)
    step(&grid, heat[n % 2], heat[(n + 1) % 2]);

  double error = 0;
  for (int i = 1; i <= TILE; i++)
    for (int j = 1; j <= TILE; j++)
      error += fabs(heat[STEPS % 2][i][j] - exact(&grid, i, j, STEPS));
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, grid.comm);
  if (grid.place[0] == 0 && grid.place[1] == 0)
    printf("%d steps on %d x %d tiles: total error %.1e\n", STEPS, grid.shape[0], grid.shape[1],
           error);

  MPI_Type_free(&grid.column);
  MPI_Comm_free(&grid.comm);
  MPI_Finalize();
  return error < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
}
