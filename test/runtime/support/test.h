// Checks, seeded data and a case runner for MPI test programs.
//
//   static void ring(void) { CHECK_MPI(MPI_Send(...)); CHECK_EQ(got, 7); }
//   static const struct test_case cases[] = {TEST_CASE(ring), TEST_CASE_ON(3, wildcards)};
//   int main(int argc, char **argv) { return TEST_MAIN(argc, argv, MPI_THREAD_SINGLE, cases); }
//
// Arguments name the cases to run; none means all. TEST_SEED in the environment changes the seed.
#ifndef SECMPI_TEST_SUPPORT_TEST_H
#define SECMPI_TEST_SUPPORT_TEST_H

#include <mpi.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEST_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// Weak, so that a program of several files has one of each.
__attribute__((weak)) int test_rank;
__attribute__((weak)) int test_size;
__attribute__((weak)) const char *test_name = "main";

__attribute__((noreturn, format(printf, 3, 4))) static inline void
test_fail(const char *file, int line, const char *format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  fprintf(stderr, "%s:%d: FAILED in %s on rank %d: %s\n", file, line, test_name, test_rank, text);
  _Exit(1); // the launcher ends the other ranks
}

static inline void test_check_equal(const char *file, int line, const char *text, long long got,
                                    long long expected) {
  if (got != expected)
    test_fail(file, line, "%s is %lld, not %lld", text, got, expected);
}

static inline void test_check_class(const char *file, int line, const char *text, int code,
                                    int expected) {
  int got = MPI_SUCCESS, length = 0;
  if (code != MPI_SUCCESS)
    MPI_Error_class(code, &got);
  if (got == expected)
    return;
  char names[2][MPI_MAX_ERROR_STRING];
  MPI_Error_string(got, names[0], &length);
  MPI_Error_string(expected, names[1], &length);
  test_fail(file, line, "%s gave '%s', not '%s'", text, names[0], names[1]);
}

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_EQ(got, expected)                                                                    \
  test_check_equal(__FILE__, __LINE__, #got, (long long)(got), (long long)(expected))
#define CHECK_CLASS(call, class) test_check_class(__FILE__, __LINE__, #call, (call), (class))
#define CHECK_MPI(call) test_check_class(__FILE__, __LINE__, #call, (call), MPI_SUCCESS)

// Zeroed, and never null.
static inline void *test_alloc(size_t bytes) {
  void *memory = calloc(bytes ? bytes : 1, 1);
  if (!memory)
    FAIL("no memory for %zu bytes", bytes);
  return memory;
}

// Equal states give equal sequences, on every rank and in every run.
struct test_random {
  uint64_t state;
};

static inline struct test_random test_random_start(uint64_t stream) {
  const char *seed = getenv("TEST_SEED");
  return (struct test_random){stream + ((seed ? strtoull(seed, NULL, 0) : 1) << 40)};
}

// The SplitMix64 generator.
static inline uint64_t test_random_next(struct test_random *random) {
  uint64_t value = random->state += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

// In [0, bound).
static inline size_t test_random_below(struct test_random *random, size_t bound) {
  return (size_t)(test_random_next(random) % bound);
}

// Fills a buffer with the bytes that `seed` stands for; a shorter fill is a prefix of a longer one.
static inline void test_fill(void *buffer, size_t bytes, uint64_t seed) {
  struct test_random random = {seed};
  size_t at = 0;
  for (; at + 8 <= bytes; at += 8) {
    uint64_t word = test_random_next(&random);
    memcpy((char *)buffer + at, &word, 8);
  }
  uint64_t word = test_random_next(&random);
  if (at < bytes)
    memcpy((char *)buffer + at, &word, bytes - at);
}

static inline void test_check_filled(const char *file, int line, const void *buffer, size_t bytes,
                                     uint64_t seed) {
  struct test_random random = {seed};
  for (size_t at = 0; at < bytes; at += 8) {
    uint64_t word = test_random_next(&random);
    const char *here = (const char *)buffer + at;
    if (at + 8 <= bytes ? memcmp(here, &word, 8) != 0 : memcmp(here, &word, bytes - at) != 0)
      test_fail(file, line, "wrong data at byte %zu of %zu", at, bytes);
  }
}

#define CHECK_FILLED(buffer, bytes, seed) test_check_filled(__FILE__, __LINE__, buffer, bytes, seed)

static inline MPI_Aint extent_of(MPI_Datatype type) {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  CHECK_MPI(MPI_Type_get_extent(type, &lower, &extent));
  return extent;
}

struct test_case {
  const char *name;
  void (*run)(void);
  int least_ranks;
};

#define TEST_CASE_ON(least_ranks, function) {#function, function, least_ranks}
#define TEST_CASE(function) TEST_CASE_ON(1, function)

static inline void test_run_case(const struct test_case *test) {
  bool runs = test_size >= test->least_ranks;
  test_name = test->name;
  if (runs)
    test->run();
  CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
  if (test_rank == 0) {
    printf("%s %s\n", runs ? "ok" : "too few ranks for", test->name);
    fflush(stdout);
  }
  test_name = "main";
}

static inline int test_main(int argc, char **argv, int thread_level, const struct test_case *cases,
                            size_t count) {
  int provided = 0;
  CHECK_MPI(MPI_Init_thread(&argc, &argv, thread_level, &provided));
  CHECK(provided >= thread_level);
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
  CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
  for (size_t i = 0; argc < 2 && i < count; i++)
    test_run_case(&cases[i]);
  for (int argument = 1; argument < argc; argument++) {
    size_t i = 0;
    while (i < count && strcmp(cases[i].name, argv[argument]) != 0)
      i++;
    if (i == count)
      FAIL("there is no case '%s'", argv[argument]);
    test_run_case(&cases[i]);
  }
  CHECK_MPI(MPI_Finalize());
  return 0;
}

#define TEST_MAIN(argc, argv, thread_level, cases)                                                 \
  test_main(argc, argv, thread_level, cases, TEST_LENGTH(cases))

#endif
