#include "support.h"

#include <openssl/crypto.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

uint64_t next_random(void) {
  static uint64_t state = 0x5ec3b1;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

void fill_random(void *out, size_t bytes) {
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    uint64_t word = next_random();
    memcpy((char *)out + at, &word, SECMPI_MIN(bytes - at, sizeof word));
  }
}

void assert_hex_equal(const void *bytes, const char *hex) {
  long count = 0;
  unsigned char *expected = OPENSSL_hexstr2buf(hex, &count);
  assert_non_null(expected);
  assert_memory_equal(bytes, expected, (size_t)count);
  OPENSSL_free(expected);
}

void assert_ok(secmpi_result result) {
  if (result.error)
    fail_msg("%s", result.error);
}

void assert_error_has(secmpi_result result, const char *words) {
  if (!result.error || !strstr(result.error, words))
    fail_msg("wanted \"%s\", got \"%s\"", words, result.error ? result.error : "success");
}

void assert_child_ends(void (*body)(void), int status, const char *words) {
  FILE *messages = tmpfile();
  assert_non_null(messages);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0) {
    dup2(fileno(messages), STDERR_FILENO);
    body();
    _exit(0);
  }
  int ending = 0;
  assert_int_equal(waitpid(child, &ending, 0), child);
  char text[1024] = "";
  assert_true(pread(fileno(messages), text, sizeof text - 1, 0) >= 0);
  (void)fclose(messages);
  if (!WIFEXITED(ending) || WEXITSTATUS(ending) != status || !strstr(text, words))
    fail_msg("wanted exit %d and \"%s\", got status %#x and \"%s\"", status, words, ending, text);
}
