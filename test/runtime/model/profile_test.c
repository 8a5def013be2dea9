#include "base/memory.h"
#include "machines.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static char original[8192];
static char edited[2 * sizeof original];

static int print_original(void **state) {
  (void)state;
  secmpi_profile profile = tcp_machine(10, 3);
  char *text = secmpi_profile_print(&profile);
  (void)snprintf(original, sizeof original, "%s", text);
  free(text);
  return 0;
}

/* The original, with every `old` replaced. */
static const char *with(const char *old, const char *new) {
  const char *rest = original;
  size_t at = 0;
  assert_contains(original, old);
  for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old))
    at +=
        (size_t)snprintf(edited + at, sizeof edited - at, "%.*s%s", (int)(found - rest), rest, new);
  (void)snprintf(edited + at, sizeof edited - at, "%s", rest);
  return edited;
}

static const char *error_of(const char *text) {
  secmpi_profile profile;
  return secmpi_profile_parse(text, strlen(text), &profile).error;
}

static void assert_reads_as_original(const char *text) {
  secmpi_profile profile;
  assert_null(secmpi_profile_parse(text, strlen(text), &profile).error);
  char *again = secmpi_profile_print(&profile);
  assert_string_equal(again, original);
  free(again);
}

UNIT_TEST(every_cost_survives_printing) {
  secmpi_profile written = tcp_machine(0.1, 3);
  secmpi_profile read;
  written.links[SECMPI_LINK_REMOTE].burst = 12345;
  char *text = secmpi_profile_print(&written);
  assert_contains(text, "remote.rate = 12.50 MB/s\n");
  assert_contains(text, "local.rate = unlimited\n");
  assert_null(secmpi_profile_parse(text, strlen(text), &read).error);
  free(text);
  double before[sizeof written / sizeof(double)];
  double after[SECMPI_COUNT_OF(before)];
  memcpy(before, &written, sizeof before);
  memcpy(after, &read, sizeof after);
  for (size_t i = 0; i < SECMPI_COUNT_OF(before); i++)
    assert_near(after[i], before[i], 0.001);
}

UNIT_TEST(reads_files_as_people_save_them) {
  assert_reads_as_original(with("\n", "\r\n"));
  assert_reads_as_original(with("\n", "\r"));
  assert_reads_as_original(with("\n", " \t\n\n"));
  assert_reads_as_original(with("\n", "  # mine\n"));
  assert_reads_as_original(with(" = ", "="));
  assert_reads_as_original(with(" ", "\xc2\xa0"));
  assert_reads_as_original(with("secmpi-profile", "\xef\xbb\xbf# title\nsecmpi-profile"));
  assert_reads_as_original(with("1250 MB/s", "10 Gbit/s"));
  assert_reads_as_original(with("1250 MB/s", "1.25GB/s"));
  assert_reads_as_original(with("25000 ns", "25 us"));
  size_t length = strlen(original);
  for (size_t i = 0; i < length; i++)
    edited[i] = (char)toupper((unsigned char)original[i]);
  edited[length - 1] = '\0';
  assert_reads_as_original(edited);
}

UNIT_TEST(damage_is_named) {
  assert_contains(error_of(" \n# nothing\n"), "empty");
  assert_contains(error_of(with("profile = 1", "profile = 2")), "format version 2");
  assert_contains(error_of(with("seal.fixed", "seal.fixd")), "line 4: unknown name \"seal.fixd\"");
  assert_contains(error_of(with("open.fixed", "seal.fixed")), "already given on line 4");
  assert_contains(error_of(with("copy.rate", "#")), "copy.rate is missing");
  static const char *const rates[] = {
      "0 MB/s", "-1 MB/s", "1250", "1,250 MB/s", "nan MB/s", "10 Gb/s", "1250 ns", "1e3 MB/s", ""};
  for (size_t i = 0; i < SECMPI_COUNT_OF(rates); i++)
    assert_contains(error_of(with("1250 MB/s", rates[i])), "remote.rate is \"");
  assert_contains(error_of(with("count = 3", "count = 64")), "workers.count");
  assert_contains(error_of(with("100 %", "0 %")), "workers.speed");
}

UNIT_TEST(a_key_file_given_by_mistake_is_not_quoted) {
  const char *error = error_of("0123456789abcdef0123456789abcdef\n");
  assert_contains(error, "not a profile");
  assert_null(strstr(error, "0123"));
}

UNIT_TEST(a_file_cut_anywhere_is_refused_and_changes_nothing) {
  secmpi_profile profile = {.workers = 42};
  for (size_t length = 0; length + 1 < strlen(original); length++)
    assert_non_null(secmpi_profile_parse(original, length, &profile).error);
  assert_true(profile.workers == 42);
}

UNIT_TEST(whatever_is_accepted_gives_usable_plans) {
  unsigned short seed[3] = {1, 1, 1};
  size_t length = strlen(original);
  int accepted = 0;
  for (int i = 0; i < 5000; i++) {
    secmpi_profile profile;
    memcpy(edited, original, length + 1);
    for (int j = 0; j < 2; j++)
      edited[(size_t)nrand48(seed) % length] = "009. \n#"[nrand48(seed) % 8];
    if (secmpi_profile_parse(edited, length, &profile).error)
      continue;
    accepted++;
    assert_true(isfinite(time_of(&profile, remote(M), best(&profile, remote(M)))));
  }
  assert_true(accepted > 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_cost_survives_printing),
      cmocka_unit_test(reads_files_as_people_save_them),
      cmocka_unit_test(damage_is_named),
      cmocka_unit_test(a_key_file_given_by_mistake_is_not_quoted),
      cmocka_unit_test(a_file_cut_anywhere_is_refused_and_changes_nothing),
      cmocka_unit_test(whatever_is_accepted_gives_usable_plans)};
  return cmocka_run_group_tests(tests, print_original, NULL);
}
