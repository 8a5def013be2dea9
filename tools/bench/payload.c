#include "payload.h"

#include "base/log.h"
#include "base/memory.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

const char *const bench_way_names[BENCH_WAYS] = {"plain", "naive", "secmpi"};

static uint8_t *pages(size_t bytes) {
  void *memory = NULL;
  if (posix_memalign(&memory, 4096, bytes) != 0)
    secmpi_fatal("out of memory for a buffer of %s", secmpi_text_size(bytes).text);
  return memset(memory, 0, bytes);
}

bench_blocks bench_blocks_new(size_t bytes, size_t count) {
  return (bench_blocks){bytes, count, pages(bytes * count),
                        pages((bytes + SECMPI_TAG_BYTES) * count)};
}

void bench_blocks_free(bench_blocks *blocks) {
  free(blocks->plain);
  free(blocks->sealed);
}

void bench_blocks_clear(bench_blocks *blocks) {
  memset(blocks->plain, 0, blocks->bytes * blocks->count);
}

/* No byte is zero, so a cleared block of any length differs. */
static uint64_t pattern(int rank, size_t block, size_t offset) {
  uint64_t word =
      (((uint64_t)rank << 48) + ((uint64_t)block << 32) + offset + 1) * 0x9e3779b97f4a7c15;
  return (word ^ (word >> 32)) | 0x0101010101010101;
}

void bench_blocks_fill(bench_blocks *blocks, int rank) {
  for (size_t index = 0; index < blocks->count; index++) {
    for (size_t at = 0; at < blocks->bytes; at += sizeof(uint64_t)) {
      uint64_t word = pattern(rank, index, at);
      memcpy(bench_wire(blocks, index, BENCH_PLAIN) + at, &word,
             SECMPI_MIN(sizeof word, blocks->bytes - at));
    }
  }
}

bool bench_blocks_hold(const bench_blocks *blocks, size_t index, int rank, size_t origin) {
  const uint8_t *data = bench_wire(blocks, index, BENCH_PLAIN);
  uint64_t wrong = 0;
  uint64_t word = 0;
  size_t at = 0;
  for (; at + sizeof word <= blocks->bytes; at += sizeof word) {
    memcpy(&word, data + at, sizeof word);
    wrong |= word ^ pattern(rank, origin, at);
  }
  word = pattern(rank, origin, at);
  return !wrong && memcmp(data + at, &word, blocks->bytes - at) == 0;
}

static EVP_CIPHER_CTX *begin(int sealing) {
  static const uint8_t key[SECMPI_KEY_BYTES] = "a yardstick, and not a secret";
  static const uint8_t nonce[12];
  static EVP_CIPHER_CTX *contexts[2];
  EVP_CIPHER_CTX **context = &contexts[sealing];
  if (!*context) {
    *context = EVP_CIPHER_CTX_new();
    if (!*context || !EVP_CipherInit_ex(*context, EVP_aes_256_gcm(), NULL, key, NULL, sealing))
      secmpi_fatal("OpenSSL offers no AES-256-GCM");
  }
  return EVP_CipherInit_ex(*context, NULL, NULL, NULL, nonce, sealing) ? *context : NULL;
}

void bench_naive_seal(bench_blocks *blocks, size_t index) {
  EVP_CIPHER_CTX *context = begin(1);
  uint8_t *out = bench_wire(blocks, index, BENCH_NAIVE);
  int length = 0;
  if (!context ||
      !EVP_EncryptUpdate(context, out, &length, bench_wire(blocks, index, BENCH_PLAIN),
                         (int)blocks->bytes) ||
      !EVP_EncryptFinal_ex(context, out + length, &length) ||
      !EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, SECMPI_TAG_BYTES, out + blocks->bytes))
    secmpi_fatal("OpenSSL could not seal a message");
}

void bench_naive_open(bench_blocks *blocks, size_t index) {
  EVP_CIPHER_CTX *context = begin(0);
  uint8_t *in = bench_wire(blocks, index, BENCH_NAIVE);
  uint8_t *out = bench_wire(blocks, index, BENCH_PLAIN);
  int length = 0;
  if (!context || !EVP_DecryptUpdate(context, out, &length, in, (int)blocks->bytes) ||
      !EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, SECMPI_TAG_BYTES, in + blocks->bytes) ||
      EVP_DecryptFinal_ex(context, out + length, &length) <= 0)
    secmpi_fatal("a message of %s delivered wrong data (naive)",
                 secmpi_text_size(blocks->bytes).text);
}
