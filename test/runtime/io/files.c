// Collective file I/O gives the right file, statuses and pointers. Files are checked through POSIX.
#include "forms.h"
#include "support/test.h"

#include <unistd.h>

static char path[64];

static void choose_path(void) {
  int pid = getpid();
  CHECK_MPI(MPI_Bcast(&pid, 1, MPI_INT, 0, MPI_COMM_WORLD));
  snprintf(path, sizeof path, "io-%d.data", pid);
}

static MPI_File open_with(int amode) {
  choose_path();
  MPI_File file;
  CHECK_MPI(MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | amode, MPI_INFO_NULL, &file));
  return file;
}

// Closes and removes the file, which must hold the integers from 0 up to `count`.
static void close_counting_to(MPI_File file, int count) {
  CHECK_MPI(MPI_File_close(&file));
  CHECK(file == MPI_FILE_NULL);
  CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
  if (test_rank != 0)
    return;
  FILE *stream = fopen(path, "rb");
  CHECK(stream);
  int *numbers = test_alloc((count + 1) * sizeof(int));
  CHECK_EQ(fread(numbers, sizeof(int), count + 1, stream), count);
  for (int i = 0; i < count; i++)
    CHECK_EQ(numbers[i], i);
  free(numbers);
  fclose(stream);
  CHECK_EQ(unlink(path), 0);
}

static void check_count(const MPI_Status *status, int expected) {
  int count;
  CHECK_MPI(MPI_Get_count(status, MPI_INT, &count));
  CHECK_EQ(count, expected);
}

static MPI_Datatype spaced(MPI_Datatype type, int integers) {
  MPI_Datatype resized;
  CHECK_MPI(MPI_Type_create_resized(type, 0, integers * (MPI_Aint)sizeof(int), &resized));
  CHECK_MPI(MPI_Type_commit(&resized));
  return resized;
}

// The ranks own blocks in turn, and every other integer in memory is a gap.
static void interleave(struct form form, int block, int blocks) {
  test_name = form_name(form, true);
  int half = block * blocks, *memory = test_alloc(4 * sizeof(int) * half);
  MPI_Datatype run, gapped = spaced(MPI_INT, 2);
  CHECK_MPI(MPI_Type_contiguous(block, MPI_INT, &run));
  MPI_Datatype view = spaced(run, block * test_size);
  MPI_File file = open_with(MPI_MODE_RDWR);
  for (int writes = 1; writes >= 0; writes--) {
    CHECK_MPI(MPI_File_set_view(file, sizeof(int) * block * test_rank, MPI_INT, view, "native",
                                MPI_INFO_NULL));
    for (int i = 0; i < 2 * half; i++) {
      memory[2 * i] = writes ? (i / block * test_size + test_rank) * block + i % block : -1;
      memory[2 * i + 1] = -2;
    }
    for (int at = 0; at <= half; at += half) {
      MPI_Status status;
      MPI_Offset pointer;
      form_transfer(form, writes, file, at, memory + 2 * at, half, gapped, &status);
      check_count(&status, half);
      CHECK_MPI(MPI_File_get_position(file, &pointer));
      CHECK_EQ(pointer, form.place == OFFSET ? 0 : at + half);
    }
  }
  for (int i = 0; i < 2 * half; i++) {
    CHECK_EQ(memory[2 * i], (i / block * test_size + test_rank) * block + i % block);
    CHECK_EQ(memory[2 * i + 1], -2);
  }
  close_counting_to(file, 2 * half * test_size);
  CHECK_MPI(MPI_Type_free(&run));
  CHECK_MPI(MPI_Type_free(&view));
  CHECK_MPI(MPI_Type_free(&gapped));
  free(memory);
}

static void interleaved_views(void) {
  struct test_random random = test_random_start(1);
  for (int i = 0; i < FORMS; i++) {
    if (form_at(i).place == ORDERED)
      continue;
    interleave(form_at(i), 1, 1 + (int)test_random_below(&random, 700));
    interleave(form_at(i), 1 + (int)test_random_below(&random, 3000), 3);
  }
}

// Rank r has r integers in each of two rounds, so rank 0 has none. Returns how many all have.
static int take_two_rounds(struct form form, bool writes, MPI_File file, bool seekable) {
  int round_total = test_size * (test_size - 1) / 2, numbers[64];
  CHECK(test_size <= 64);
  for (int round = 0; round < 2; round++) {
    int first = round * round_total + test_rank * (test_rank - 1) / 2;
    for (int i = 0; i < test_rank; i++)
      numbers[i] = writes ? first + i : -1;
    MPI_Status status;
    form_transfer(form, writes, file, 0, numbers, test_rank, MPI_INT, &status);
    check_count(&status, test_rank);
    for (int i = 0; i < test_rank; i++)
      CHECK_EQ(numbers[i], first + i);
    MPI_Offset pointer;
    if (seekable) {
      CHECK_MPI(MPI_File_get_position_shared(file, &pointer));
      CHECK_EQ(pointer, (round + 1) * round_total);
      CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
    }
  }
  return 2 * round_total;
}

static void rank_order(void) {
  for (enum timing timing = BLOCKING; timing <= SPLIT; timing++) {
    struct form form = {ORDERED, timing};
    MPI_File file = open_with(MPI_MODE_RDWR);
    CHECK_MPI(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    int total = take_two_rounds(form, true, file, true);
    if (test_rank == test_size - 1)
      CHECK_MPI(MPI_File_write_shared(file, &total, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    take_two_rounds(form, false, file, true);
    close_counting_to(file, total + 1);
  }
}

static void rank_order_in_a_sequential_file(void) {
  MPI_File file = open_with(MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
  close_counting_to(file, take_two_rounds((struct form){ORDERED, BLOCKING}, true, file, false));
}

static void a_write_is_seen_by_all_at_once(void) {
  MPI_File file = open_with(MPI_MODE_RDWR);
  int next = (test_rank + 1) % test_size, number = -1;
  if (test_rank == 0)
    usleep(50000);
  CHECK_MPI(MPI_File_write_at_all(file, sizeof(int) * test_rank, &test_rank, 1, MPI_INT,
                                  MPI_STATUS_IGNORE));
  CHECK_MPI(MPI_File_read_at(file, sizeof(int) * next, &number, 1, MPI_INT, MPI_STATUS_IGNORE));
  CHECK_EQ(number, next);
  close_counting_to(file, test_size);
}

// Rank 1 reaches each call only once rank 0, which is already in it, has served its large send.
static void messages_advance_inside_file_calls(void) {
  enum { BYTES = 1 << 20, CALLS = 10 };
  char *buffer = test_alloc(BYTES);
  MPI_File file = MPI_FILE_NULL;
  MPI_Info info;
  CHECK_MPI(MPI_Info_create(&info));
  choose_path();
  for (int call = 0; call < CALLS; call++) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (test_rank == 0)
      CHECK_MPI(MPI_Irecv(buffer, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request));
    if (test_rank == 1)
      CHECK_MPI(MPI_Ssend(buffer, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD));
    const int amode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK_MPI(call == 0   ? MPI_File_open(MPI_COMM_WORLD, path, amode, info, &file)
              : call == 1 ? MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", info)
              : call == 2 ? MPI_File_set_size(file, 64)
              : call == 3 ? MPI_File_preallocate(file, 128)
              : call == 4 ? MPI_File_set_info(file, info)
              : call == 5 ? MPI_File_set_atomicity(file, 0)
              : call == 6 ? MPI_File_sync(file)
              : call == 7 ? MPI_File_seek_shared(file, 0, MPI_SEEK_SET)
              : call == 8 ? MPI_File_write_ordered(file, &call, 1, MPI_INT, MPI_STATUS_IGNORE)
                          : MPI_File_close(&file));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
  CHECK_MPI(MPI_Info_free(&info));
  free(buffer);
}

// Rank 1 starts its part only after rank 0 has started its own and gone on.
static void non_blocking_calls_do_not_wait(void) {
  MPI_File file = open_with(MPI_MODE_RDWR);
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  if (test_rank == 1)
    CHECK_MPI(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  CHECK_MPI(
      MPI_File_iwrite_at_all(file, sizeof(int) * test_rank, &test_rank, 1, MPI_INT, requests));
  if (test_rank == 0)
    CHECK_MPI(MPI_Issend(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[1]));
  CHECK_MPI(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
  close_counting_to(file, test_size);
}

static int handled, last_error;

static void count_error(MPI_File *file, int *error, ...) {
  (void)file;
  last_error = *error;
  handled++;
}

// What a call returns after the program's own handler has run is the library's choice.
#define CHECK_HANDLED(call, class) ((void)(call), CHECK_CLASS(last_error, class))

static void errors_reach_the_handler_once(void) {
  MPI_File file = MPI_FILE_NULL;
  MPI_Status status;
  int number = test_rank;
  CHECK_CLASS(MPI_File_write_all(file, &number, 1, MPI_INT, &status), MPI_ERR_FILE);
  CHECK_CLASS(MPI_File_read_all_end(file, &number, &status), MPI_ERR_FILE);
  CHECK_CLASS(MPI_File_open(MPI_COMM_WORLD, "absent.data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
              MPI_ERR_NO_SUCH_FILE);

  file = open_with(MPI_MODE_RDWR);
  MPI_Errhandler handler;
  CHECK_MPI(MPI_File_create_errhandler(count_error, &handler));
  CHECK_MPI(MPI_File_set_errhandler(file, handler));
  CHECK_MPI(MPI_Errhandler_free(&handler));
  CHECK_HANDLED(MPI_File_write_all(file, &number, -1, MPI_INT, &status), MPI_ERR_COUNT);
  CHECK_HANDLED(MPI_File_write_ordered(file, &number, 1, MPI_DATATYPE_NULL, &status), MPI_ERR_TYPE);
  CHECK_HANDLED(MPI_File_write_ordered_end(file, &number, &status), MPI_ERR_IO);
  CHECK_MPI(MPI_File_write_ordered_begin(file, &number, 1, MPI_INT));
  CHECK_HANDLED(MPI_File_write_ordered_begin(file, &number, 1, MPI_INT), MPI_ERR_IO);
  CHECK_MPI(MPI_File_write_ordered_end(file, &number, MPI_STATUS_IGNORE));
  CHECK_EQ(handled, 4);
  close_counting_to(file, test_size);
}

static const struct test_case cases[] = {
    TEST_CASE(interleaved_views),
    TEST_CASE(rank_order),
    TEST_CASE(rank_order_in_a_sequential_file),
    TEST_CASE(a_write_is_seen_by_all_at_once),
    TEST_CASE_ON(2, messages_advance_inside_file_calls),
    TEST_CASE_ON(2, non_blocking_calls_do_not_wait),
    TEST_CASE(errors_reach_the_handler_once),
};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases);
}
