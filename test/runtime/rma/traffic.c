// Sends a marker through every one-sided call, between two hosts: in each size class, with a
// contiguous and a strided target, in each kind of epoch.
#include "wire/marker.h"

#include "support/test.h"

enum { LARGEST = 600 << 10, BLOCK = 2 * MARKER_PERIOD };

enum call { PUT, GET, ACCUMULATE, GET_ACCUMULATE, CALLS };
enum epoch { FENCE, POST, LOCK, REQUEST, EPOCHS };

static const char *const names[2][CALLS] = {{"Put", "Get", "Accumulate", "Get_accumulate"},
                                            {"Rput", "Rget", "Raccumulate", "Rget_accumulate"}};

static MPI_Win win;
static MPI_Group other;
static char *memory, given[LARGEST], taken[LARGEST];

static void open_epoch(enum epoch epoch) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (epoch == FENCE)
    CHECK_MPI(MPI_Win_fence(0, win));
  else if (epoch == POST)
    CHECK_MPI((test_rank ? MPI_Win_post : MPI_Win_start)(other, 0, win));
  else if (!test_rank)
    CHECK_MPI(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win));
}

static void close_epoch(enum epoch epoch) {
  if (epoch == FENCE)
    CHECK_MPI(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
  else if (epoch == POST)
    CHECK_MPI(test_rank ? MPI_Win_wait(win) : MPI_Win_complete(win));
  else if (!test_rank)
    CHECK_MPI(MPI_Win_unlock(1, win));
  MPI_Barrier(MPI_COMM_WORLD);
}

static void make_call(enum call call, bool requested, int bytes, MPI_Datatype layout) {
#define THERE 1, 0, layout == MPI_BYTE ? bytes : 1, layout
  MPI_Request request = MPI_REQUEST_NULL;
  if (call == PUT)
    CHECK_MPI(requested ? MPI_Rput(given, bytes, MPI_BYTE, THERE, win, &request)
                        : MPI_Put(given, bytes, MPI_BYTE, THERE, win));
  else if (call == GET)
    CHECK_MPI(requested ? MPI_Rget(taken, bytes, MPI_BYTE, THERE, win, &request)
                        : MPI_Get(taken, bytes, MPI_BYTE, THERE, win));
  else if (call == ACCUMULATE)
    CHECK_MPI(requested ? MPI_Raccumulate(given, bytes, MPI_BYTE, THERE, MPI_BOR, win, &request)
                        : MPI_Accumulate(given, bytes, MPI_BYTE, THERE, MPI_BOR, win));
  else if (requested)
    CHECK_MPI(MPI_Rget_accumulate(given, bytes, MPI_BYTE, taken, bytes, MPI_BYTE, THERE,
                                  MPI_REPLACE, win, &request));
  else
    CHECK_MPI(MPI_Get_accumulate(given, bytes, MPI_BYTE, taken, bytes, MPI_BYTE, THERE, MPI_REPLACE,
                                 win));
  CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void try_call(enum call call, enum epoch epoch, int bytes, int stride) {
  char out[80], back[80];
  const char *name = names[epoch == REQUEST][call];
  snprintf(out, sizeof out, "%s %d bytes, stride %d, epoch %d, out", name, bytes, stride, epoch);
  snprintf(back, sizeof back, "%s %d bytes, stride %d, epoch %d, back", name, bytes, stride, epoch);
  bool gives = call != GET, takes = call == GET || call == GET_ACCUMULATE;
  MPI_Datatype layout;
  MPI_Type_vector(bytes / BLOCK, BLOCK, stride, MPI_BYTE, &layout);
  MPI_Type_commit(&layout);
  size_t span = (size_t)(bytes / BLOCK) * (size_t)stride;
  memset(memory, 0, span);
  if (test_rank == 0 && gives)
    marker_fill(given, (size_t)bytes, out);
  if (test_rank == 1 && takes)
    marker_fill(memory, span, back);
  open_epoch(epoch);
  if (test_rank == 0)
    make_call(call, epoch == REQUEST, bytes, stride == BLOCK ? MPI_BYTE : layout);
  close_epoch(epoch);
  if (test_rank == 0 && takes)
    marker_check(taken, (size_t)bytes, back);
  for (size_t at = 0; test_rank == 1 && gives && at < span; at += (size_t)stride)
    marker_check(memory + at, BLOCK, out);
  MPI_Type_free(&layout);
}

static void try_atomics(void) {
  uint64_t added, swapped, compared, old[2];
  if (test_rank == 0) {
    marker_fill(&added, 8, "Fetch_and_op out");
    marker_fill(&swapped, 8, "Compare_and_swap out");
    marker_fill(&compared, 8, "Compare_and_swap compared");
  } else {
    marker_fill(memory, 8, "Fetch_and_op back");
    marker_fill(memory + 8, 8, "Compare_and_swap back");
  }
  open_epoch(LOCK);
  if (test_rank == 0) {
    CHECK_MPI(MPI_Fetch_and_op(&added, &old[0], MPI_UINT64_T, 1, 0, MPI_REPLACE, win));
    CHECK_MPI(MPI_Compare_and_swap(&swapped, &compared, &old[1], MPI_UINT64_T, 1, 8, win));
  }
  close_epoch(LOCK);
  if (test_rank == 0) {
    marker_check(&old[0], 8, "Fetch_and_op back");
    marker_check(&old[1], 8, "Compare_and_swap back");
  } else {
    marker_check(memory, 8, "Fetch_and_op out");
    marker_check(memory + 8, 8, "Compare_and_swap back");
  }
}

int main(int argc, char **argv) {
  CHECK_MPI(MPI_Init(&argc, &argv));
  MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &test_size);
  CHECK_EQ(test_size, 2);
  MPI_Group world;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_excl(world, 1, &test_rank, &other);
  CHECK_MPI(
      MPI_Win_allocate(2L * LARGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&memory, &win));
  const int sizes[] = {BLOCK, 20 << 10, LARGEST};
  for (enum call call = 0; call < CALLS; call++)
    for (enum epoch epoch = 0; epoch < EPOCHS; epoch++)
      for (size_t i = 0; i < TEST_LENGTH(sizes); i++) {
        // In the control, Open MPI 4.1 overruns its heap on a strided MPI_Get_accumulate.
        bool strided = (epoch + i) % 2 && call != GET_ACCUMULATE;
        try_call(call, epoch, sizes[i], strided ? 2 * BLOCK : BLOCK);
      }
  try_atomics();
  CHECK_MPI(MPI_Win_free(&win));
  MPI_Group_free(&other);
  MPI_Group_free(&world);
  CHECK_MPI(MPI_Finalize());
  return 0;
}
