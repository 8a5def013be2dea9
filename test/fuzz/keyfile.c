// A key file gives a key or an error, and a refused one leaves no part of a key behind.
#include "crypto/keyfile.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const uint8_t zeroes[SECMPI_KEY_BYTES];
  uint8_t key[SECMPI_KEY_BYTES];
  memset(key, 1, sizeof key);
  if (secmpi_keyfile_parse(data, size, key).error)
    REQUIRE(memcmp(key, zeroes, sizeof key) == 0);
  else
    REQUIRE(size >= 2 * sizeof key);
  return 0;
}
