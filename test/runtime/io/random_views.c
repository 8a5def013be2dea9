// Each rank draws a view and an access of its own, so they overlap and leave holes. What is written
// depends on its place in the file alone. The MPI library's MPI_Pack says where those places are.
#include "random_views.h"

#include "forms.h"
#include "support/test.h"
#include "watch.h"

#include <unistd.h>

enum { TRIALS = 60, UNTOUCHED = 0xee };

static int between(struct test_random *random, int least, int most) {
  return least + (int)test_random_below(random, (size_t)(most - least) + 1);
}

// Ascends, and starts at its lower bound. Equal generators give the same shape with any `unit`.
// NOLINTNEXTLINE(misc-no-recursion): as deep as `depth`
static MPI_Datatype draw_type(struct test_random *random, MPI_Datatype unit, int depth, int most) {
  MPI_Datatype type;
  if (!depth) {
    CHECK_MPI(MPI_Type_contiguous(between(random, 1, 3), unit, &type));
    return type;
  }
  MPI_Datatype inner = draw_type(random, unit, depth - 1, 4);
  int count = between(random, 1, most), length = between(random, 1, 3);
  int gap = between(random, 0, 3), kind = between(random, 0, 4);
  if (kind == 0 || (kind == 1 && depth > 1)) { // Open MPI's ROMIO misreads a list of resized types
    CHECK_MPI(MPI_Type_vector(count, length, length + gap, inner, &type));
  } else if (kind == 1) {
    int *lengths = test_alloc(2 * sizeof(int) * count), *starts = lengths + count;
    for (int i = 0, at = 0; i < count; at += lengths[i++] + between(random, 0, 3))
      starts[i] = at, lengths[i] = between(random, 1, 3);
    CHECK_MPI(MPI_Type_indexed(count, lengths, starts, inner, &type));
    free(lengths);
  } else if (kind == 2) {
    CHECK_MPI(MPI_Type_create_subarray(2, (int[]){count + 1, length + gap}, (int[]){count, length},
                                       (int[]){0, 0}, MPI_ORDER_C, inner, &type));
  } else if (kind == 3) {
    MPI_Aint starts[] = {0, length * extent_of(inner) + gap * extent_of(unit)};
    MPI_Datatype second = draw_type(random, unit, depth - 1, 4), both;
    CHECK_MPI(MPI_Type_create_struct(2, (int[]){length, 1}, starts, (MPI_Datatype[]){inner, second},
                                     &both));
    CHECK_MPI(MPI_Type_create_resized(both, 0, starts[1] + extent_of(second), &type));
    CHECK_MPI(MPI_Type_free(&second));
    CHECK_MPI(MPI_Type_free(&both));
  } else {
    CHECK_MPI(MPI_Type_create_resized(inner, 0, extent_of(inner) + gap * extent_of(unit), &type));
  }
  CHECK_MPI(MPI_Type_free(&inner));
  return type;
}

// It may begin with a gap, inside its bounds or before them.
static MPI_Datatype draw_filetype(struct test_random *random, MPI_Datatype unit, int depth,
                                  int most) {
  MPI_Datatype type = draw_type(random, unit, depth, most), inner = type;
  MPI_Aint gap = between(random, 1, 3) * extent_of(unit);
  int kind = between(random, 0, 3);
  if (kind == 0)
    CHECK_MPI(MPI_Type_create_hindexed(1, (int[]){1}, &gap, inner, &type));
  if (kind == 1)
    CHECK_MPI(
        MPI_Type_create_subarray(1, (int[]){3}, (int[]){2}, (int[]){1}, MPI_ORDER_C, inner, &type));
  if (type != inner)
    CHECK_MPI(MPI_Type_free(&inner));
  CHECK_MPI(MPI_Type_commit(&type));
  return type;
}

struct trial {
  MPI_Datatype etype;
  int unit;               // its size
  int displacement;       // in bytes
  int start, count;       // in etypes of the view
  int *places;            // of the view's etypes up to one beyond the access, in etypes of the file
  int spacing;            // of the etypes in memory
  uint8_t *memory, *file; // `file` is what it should hold
  long file_bytes;
};

static long offset_of(const struct trial *trial, int index) {
  return trial->displacement + (long)trial->places[trial->start + index] * trial->unit;
}

static uint8_t *element(const struct trial *trial, int index) {
  return trial->memory + (size_t)index * trial->spacing * trial->unit;
}

static void draw_view(struct trial *trial, struct test_random *own, MPI_File file, int scale) {
  int depth = between(own, 0, 3), most = scale > 1000 && depth == 1 ? 5000 : 6, size, at = 0;
  struct test_random twin = *own;
  MPI_Datatype view = draw_filetype(own, trial->etype, depth, most);
  MPI_Datatype shape = draw_filetype(&twin, MPI_INT, depth, most);
  trial->displacement = between(own, 0, 100);
  trial->start = between(own, 0, scale / 2);
  trial->count = between(own, 0, 5) ? between(own, 1, scale) : 0;
  trial->spacing = between(own, 1, 2);
  CHECK_MPI(
      MPI_File_set_view(file, trial->displacement, trial->etype, view, "native", MPI_INFO_NULL));
  CHECK_MPI(MPI_Type_size(shape, &size));
  int tiles = (trial->start + trial->count) / (size / (int)sizeof(int)) + 1;
  int reach = (int)(tiles * extent_of(shape) / sizeof(int)) + 3;
  int *numbers = test_alloc(reach * sizeof(int));
  for (int i = 0; i < reach; i++)
    numbers[i] = i;
  trial->places = test_alloc((size_t)tiles * size);
  CHECK_MPI(MPI_Pack(numbers, tiles, shape, trial->places, tiles * size, &at, MPI_COMM_SELF));
  trial->memory = test_alloc((size_t)trial->count * trial->spacing * trial->unit);
  CHECK_MPI(MPI_Type_free(&view));
  CHECK_MPI(MPI_Type_free(&shape));
  free(numbers);
}

// Returns the bytes that the status counts.
static int transfer(const struct trial *trial, struct form form, bool writes, MPI_File file) {
  MPI_Datatype spaced;
  MPI_Status status;
  MPI_Offset pointer, offset;
  int bytes;
  CHECK_MPI(
      MPI_Type_create_resized(trial->etype, 0, (MPI_Aint)trial->spacing * trial->unit, &spaced));
  CHECK_MPI(MPI_Type_commit(&spaced));
  CHECK_MPI(MPI_File_seek(file, form.place == OFFSET ? 0 : trial->start, MPI_SEEK_SET));
  form_transfer(form, writes, file, trial->start, trial->memory, trial->count, spaced, &status);
  CHECK_MPI(MPI_Type_free(&spaced));
  CHECK_MPI(MPI_File_get_position(file, &pointer));
  CHECK_EQ(pointer, form.place == OFFSET ? 0 : trial->start + trial->count);
  CHECK_MPI(MPI_File_get_byte_offset(file, trial->start + trial->count, &offset));
  CHECK_EQ(offset, offset_of(trial, trial->count));
  CHECK_MPI(MPI_Get_count(&status, MPI_BYTE, &bytes));
  return bytes;
}

// Writes over a file of half the length. Returns how many of its bytes any rank wrote.
static long write_and_check(struct trial *trial, struct form form, MPI_File file, const char *path,
                            uint64_t seed, struct tally *tally) {
  long end = trial->count ? offset_of(trial, trial->count - 1) + trial->unit : 0, covered = 0;
  CHECK_MPI(MPI_Allreduce(&end, &trial->file_bytes, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD));
  size_t bytes = (size_t)trial->file_bytes;
  uint8_t *fresh = test_alloc(bytes + 1), *is_written = test_alloc(bytes);
  trial->file = test_alloc(bytes);
  test_fill(trial->file, bytes / 2, seed);
  test_fill(fresh, bytes, ~seed);
  FILE *stream = test_rank ? NULL : fopen(path, "r+b");
  CHECK(test_rank || (fwrite(trial->file, 1, bytes / 2, stream) == bytes / 2 && !fclose(stream)));
  for (int i = 0; i < trial->count; i++) {
    memcpy(element(trial, i), fresh + offset_of(trial, i), trial->unit);
    memset(is_written + offset_of(trial, i), 1, trial->unit);
  }
  watch_start(path);
  CHECK_EQ(transfer(trial, form, true, file), trial->count * trial->unit);
  *tally = watch_stop(true);
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, is_written, (int)bytes, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD));
  for (size_t at = 0; at < bytes; covered += is_written[at++])
    if (is_written[at])
      trial->file[at] = fresh[at];
  CHECK((stream = fopen(path, "rb")));
  CHECK_EQ(fread(fresh, 1, bytes + 1, stream), bytes);
  CHECK(!memcmp(fresh, trial->file, bytes));
  fclose(stream);
  free(is_written);
  free(fresh);
  return covered;
}

// The file may end anywhere, even inside an etype.
static struct tally read_and_check(const struct trial *trial, struct form form, MPI_File file,
                                   const char *path, long file_bytes) {
  size_t bytes = (size_t)trial->count * trial->spacing * trial->unit;
  uint8_t *expected = memset(test_alloc(bytes), UNTOUCHED, bytes);
  int present = 0;
  for (int i = 0; i < trial->count; i++)
    for (int byte = 0; byte < trial->unit && offset_of(trial, i) + byte < file_bytes;
         byte++, present++)
      expected[element(trial, i) - trial->memory + byte] = trial->file[offset_of(trial, i) + byte];
  memset(trial->memory, UNTOUCHED, bytes);
  CHECK_MPI(MPI_File_set_size(file, file_bytes));
  watch_start(path);
  CHECK_EQ(transfer(trial, form, false, file), present);
  CHECK(!memcmp(trial->memory, expected, bytes));
  free(expected);
  return watch_stop(false);
}

static void set_number(MPI_Info info, const char *key, int number) {
  char text[16];
  snprintf(text, sizeof text, "%d", number);
  CHECK_MPI(MPI_Info_set(info, key, text));
}

static struct form draw_form(struct test_random *random) {
  return (struct form){between(random, OWN_POINTER, OFFSET), between(random, BLOCKING, SPLIT)};
}

static void run_trial(int number, const char *path) {
  static const int scales[] = {8, 60, 400, 400, 3000, 50000};
  const MPI_Datatype etypes[] = {MPI_BYTE, MPI_INT, MPI_DOUBLE};
  struct test_random shared = test_random_start((uint64_t)number << 8);
  struct test_random own = test_random_start(((uint64_t)number << 8) + 1 + test_rank);
  struct trial trial = {.etype = etypes[between(&shared, 0, 2)]};
  CHECK_MPI(MPI_Type_size(trial.etype, &trial.unit));
  int scale = scales[number % TEST_LENGTH(scales)],
      aggregators = between(&shared, 1, test_size + 1);
  int buffer = between(&shared, scale * trial.unit / 4 + 1, 8 * scale * trial.unit);
  MPI_Info info;
  MPI_File file;
  CHECK_MPI(MPI_Info_create(&info));
  set_number(info, "cb_nodes", aggregators);
  set_number(info, "cb_buffer_size", buffer);
  CHECK_MPI(MPI_Info_set(info, "romio_cb_write", "enable"));
  CHECK_MPI(MPI_Info_set(info, "romio_cb_read", "enable"));
  bool sieves = under_romio() && between(&shared, 0, 2);
  if (under_romio() && !sieves)
    CHECK_MPI(MPI_Info_set(info, "romio_ds_write", "disable"));
  int amode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
  CHECK_MPI(MPI_File_open(MPI_COMM_WORLD, path, amode, info, &file));
  CHECK_MPI(MPI_Info_free(&info));
  draw_view(&trial, &own, file, scale);

  struct tally writes, reads;
  long covered = write_and_check(&trial, draw_form(&shared), file, path, shared.state, &writes);
  if (!sieves)
    CHECK_EQ(writes.bytes, covered); // no hole, and no byte twice
  long kept =
      between(&shared, 0, 1) ? trial.file_bytes : between(&shared, 0, (int)trial.file_bytes);
  reads = read_and_check(&trial, draw_form(&shared), file, path, kept);
  CHECK(reads.calls <= trial.file_bytes / buffer + aggregators + 1);
  CHECK(writes.longest <= buffer && reads.longest <= buffer);
  CHECK(!((writes.ranks | reads.ranks) >> aggregators));

  CHECK_MPI(MPI_File_close(&file));
  free(trial.places);
  free(trial.memory);
  free(trial.file);
}

void random_views(void) {
  static char name[32];
  char path[64];
  int process = getpid();
  CHECK_MPI(MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD));
  for (int number = 0; number < TRIALS; number++) {
    snprintf(name, sizeof name, "random view %d", number);
    snprintf(path, sizeof path, "random-%d-%d.data", process, number);
    test_name = name;
    run_trial(number, path);
  }
}
