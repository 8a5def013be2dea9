/* Key files as people save them, damaged ones, and the making of new ones. */
#include "support.h"

#include "crypto/keyfile.h"

#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST "8f3a1c5e7b9d20466e8aacce0f1b3d59"
#define SECOND "7192b3d4f5061728394a5b6c7d8e9fa0"
#define DIGITS FIRST SECOND
#define GOOD "secmpi-key 1\n" DIGITS "\n"

static uint8_t key[SECMPI_KEY_BYTES];
static char folder[] = "/tmp/secmpi-keyfile-XXXXXX";

static int enter_folder(void **state) {
  (void)state;
  return !mkdtemp(folder) || chdir(folder);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static int remove_folder(void **state) {
  (void)state;
  return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static secmpi_result read_saved(const void *text, size_t bytes, mode_t mode) {
  (void)remove("key");
  FILE *file = fopen("key", "w");
  assert_non_null(file);
  assert_int_equal(fwrite(text, 1, bytes, file), bytes);
  assert_int_equal(fclose(file), 0);
  assert_int_equal(chmod("key", mode), 0);
  memset(key, 0, sizeof key);
  return secmpi_keyfile_read("key", key);
}

static void forms_that_people_save(void **state) {
  (void)state;
  static const char *const forms[] = {
      GOOD,
      "secmpi-key 1\n" DIGITS,
      "# comment\r\nsecmpi-key 1\r\n" DIGITS "\r\n",
      "# comment\rsecmpi-key 1\r" DIGITS "\r",
      "\xef\xbb\xbf" GOOD,
      "\n\n  secmpi-key\t1 \n\n\t" DIGITS " \n\n",
      "SECMPI-KEY 1\n8F3A1C5E7B9D20466E8AACCE0F1B3D597192B3D4F5061728394A5B6C7D8E9FA0\n",
      "secmpi-key\xc2\xa0"
      "1 " FIRST "\n" SECOND " # caf\xc3\xa9\n",
      DIGITS "\n",
  };
  for (size_t i = 0; i < SECMPI_COUNT_OF(forms); i++) {
    assert_ok(read_saved(forms[i], strlen(forms[i]), i % 2 ? 0400 : 0600));
    assert_hex_equal(key, DIGITS);
  }
  for (size_t low = 0; low < 2; low++) {
    uint8_t utf16[2 * sizeof GOOD] = {0xfe, 0xfe};
    utf16[low] = 0xff;
    for (size_t i = 0; i < strlen(GOOD); i++)
      utf16[2 + 2 * i + low] = GOOD[i];
    assert_ok(read_saved(utf16, sizeof utf16, 0600));
    assert_hex_equal(key, DIGITS);
  }
}

static void symbolic_links_are_followed(void **state) {
  (void)state;
  assert_ok(read_saved(GOOD, strlen(GOOD), 0600));
  assert_int_equal(symlink(".", "..data") || symlink("..data/key", "mounted"), 0);
  memset(key, 0, sizeof key);
  assert_ok(secmpi_keyfile_read("mounted", key));
  assert_hex_equal(key, DIGITS);
}

static void damage_is_named_and_never_quoted(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "key is empty"},
      {" \n# only this\n", "is empty"},
      {"secmpi-key", "is cut short"},
      {"secmpi-key 1\n", "has 0 of its 64 digits"},
      {"secmpi-key 1\n" FIRST "\n", "has 32 of its 64 digits"},
      {"secmpi-key 1\n" DIGITS "0\n", "goes on after the key's 64 digits, on line 2"},
      {GOOD GOOD, "on line 3"},
      {"secmpi-key 1\r\n\r\n" FIRST "g" SECOND, "line 3 has something other than hexadecimal"},
      {"secmpi-key 2\n" DIGITS, "has format version 2"},
      {"secmpi-key\n" DIGITS, "has no format version"},
      {"secmpi-key\n" SECOND FIRST, "has no format version"},
      {"my password\n", "is not a secmpi key"},
      {"0000000000000000000000000000000000000000000000000000000000000000", "only zeros"},
  };
  static const uint8_t zeros[sizeof key];
  for (size_t i = 0; i < SECMPI_COUNT_OF(cases); i++) {
    secmpi_result result = read_saved(cases[i][0], strlen(cases[i][0]), 0600);
    assert_error_has(result, cases[i][1]);
    assert_false(strstr(result.error, "8f3a") || strstr(result.error, "7192") ||
                 strstr(result.error, "password"));
    assert_memory_equal(key, zeros, sizeof key);
  }
  for (size_t bytes = 0; bytes < strlen(GOOD) - 1; bytes++)
    assert_non_null(secmpi_keyfile_parse(GOOD, bytes, key).error);
}

static void unusable_files_are_named(void **state) {
  (void)state;
  static const char huge[100000];
  assert_error_has(secmpi_keyfile_read("absent", key),
                   "no key file at absent: run `secmpi keygen`");
  assert_error_has(secmpi_keyfile_read(".", key), "is a directory");
  assert_int_equal(mkfifo("pipe", 0600), 0);
  assert_error_has(secmpi_keyfile_read("pipe", key), "not a regular file");
  assert_error_has(read_saved(huge, sizeof huge, 0600), "more than 8192 bytes");
  assert_error_has(read_saved(GOOD, strlen(GOOD), 0644), "readable by others (mode 0644)");
  assert_error_has(read_saved(GOOD, strlen(GOOD), 0640), "chmod 600");
  assert_error_has(read_saved(GOOD, strlen(GOOD), 0620), "writable by others");
}

static size_t count_files(const char *pattern) {
  glob_t found = {0};
  size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;
  globfree(&found);
  return count;
}

static void new_keys_are_private_fresh_and_kept(void **state) {
  (void)state;
  mode_t mask = umask(0);
  assert_ok(secmpi_keyfile_create("new/folder/a"));
  assert_ok(secmpi_keyfile_create("new/folder/b"));
  umask(mask);
  struct stat status;
  assert_true(!stat("new/folder/a", &status) && (status.st_mode & 0777) == 0600);
  assert_true(!stat("new/folder", &status) && (status.st_mode & 0777) == 0700);
  uint8_t first[sizeof key];
  assert_ok(secmpi_keyfile_read("new/folder/a", first));
  assert_ok(secmpi_keyfile_read("new/folder/b", key));
  assert_memory_not_equal(first, key, sizeof key);
  assert_error_has(secmpi_keyfile_create("new/folder/a"), "already exists");
  assert_ok(secmpi_keyfile_read("new/folder/a", key));
  assert_memory_equal(first, key, sizeof key);
  assert_int_equal(count_files("new/folder/*"), 2);
  assert_int_equal(symlink("nowhere", "dangling"), 0);
  assert_error_has(secmpi_keyfile_create("dangling"), "already exists");
  assert_error_has(secmpi_keyfile_create("new/folder/a/key"), "Not a directory");
  assert_error_has(secmpi_keyfile_create(""), "not a file's name");
}

static void create_on_a_full_disk(void) {
  (void)signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
  secmpi_result result = secmpi_keyfile_create("full");
  (void)fputs(result.error ? result.error : "", stderr);
}

static void a_failed_write_leaves_no_file(void **state) {
  (void)state;
  assert_child_ends(create_on_a_full_disk, 0, "cannot write the key file full: File too large");
  assert_int_equal(count_files("full*"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(forms_that_people_save),
      cmocka_unit_test(symbolic_links_are_followed),
      cmocka_unit_test(damage_is_named_and_never_quoted),
      cmocka_unit_test(unusable_files_are_named),
      cmocka_unit_test(new_keys_are_private_fresh_and_kept),
      cmocka_unit_test(a_failed_write_leaves_no_file),
  };
  return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
