#include "wire/marker.h"

#include "support/test.h"

// Long enough to hold each 8-byte piece of the repeating pattern.
enum { LISTED_BYTES = MARKER_PERIOD + 8 };

static void make_pattern(unsigned char *pattern, const char *label) {
  struct test_random hash = {0};
  for (const char *letter = label; *letter; letter++)
    hash.state = test_random_next(&hash) ^ (unsigned char)*letter;
  test_fill(pattern, MARKER_PERIOD, hash.state);
}

// The list is a file because a rank's output crosses the captured network.
static void list_marker(const unsigned char *marker, size_t bytes, const char *label) {
  const char *path = getenv("TEST_MARKER_LIST");
  if (!path)
    return;
  FILE *list = fopen(path, "a");
  CHECK(list);
  for (size_t i = 0; i < bytes && i < LISTED_BYTES; i++)
    fprintf(list, "%02x", marker[i]);
  fprintf(list, " %s\n", label);
  CHECK_EQ(fclose(list), 0);
}

void marker_fill(void *buffer, size_t bytes, const char *label) {
  unsigned char pattern[MARKER_PERIOD], *out = buffer;
  CHECK(bytes >= 8);
  make_pattern(pattern, label);
  for (size_t i = 0; i < bytes; i++)
    out[i] = pattern[i % MARKER_PERIOD];
  list_marker(out, bytes, label);
}

void marker_check(const void *buffer, size_t bytes, const char *label) {
  unsigned char pattern[MARKER_PERIOD];
  make_pattern(pattern, label);
  for (size_t i = 0; i < bytes; i++)
    if (((const unsigned char *)buffer)[i] != pattern[i % MARKER_PERIOD])
      FAIL("'%s' has wrong data at byte %zu of %zu", label, i, bytes);
}
