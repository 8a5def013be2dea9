/* The three ciphers on one thread. */
#include "study.h"

#include <endian.h>
#include <openssl/evp.h>
#include <string.h>

#if __BYTE_ORDER != __LITTLE_ENDIAN
#error "aes-study takes columns straight from memory, which needs a little-endian processor"
#endif

const char *const study_cipher_names[CIPHER_COUNT] = {"compute", "table", "hardware"};

static uint32_t sub_word(uint32_t word) {
  return aes_sub_bytes((aes_columns){{word}}).at[0];
}

static void expand_key(aes_stream *stream, const uint8_t key[AES_BLOCK]) {
  memcpy(stream->round_keys[0], key, AES_BLOCK);
  uint32_t constant = 1;
  for (int round = 1; round <= AES_ROUNDS; round++, constant = aes_double(constant)) {
    const uint32_t *before = stream->round_keys[round - 1];
    uint32_t word = sub_word(aes_rotate_rows(before[3], 1)) ^ constant;
    for (int i = 0; i < 4; i++) {
      word ^= before[i];
      stream->round_keys[round][i] = word;
    }
  }
}

static void fill_tables(aes_tables *tables) {
  for (uint32_t byte = 0; byte < 256; byte++)
    for (int row = 0; row < 4; row++)
      tables->by_row[row][byte] = aes_mix_column((sub_word(byte) & 0xff) << 8 * row);
}

void study_set_key(study_job *job, const uint8_t key[AES_BLOCK], const uint8_t iv[AES_BLOCK]) {
  uint64_t halves[2];
  memcpy(halves, iv, sizeof halves);
  job->stream.iv_high = be64toh(halves[0]);
  job->stream.iv_low = be64toh(halves[1]);
  memcpy(job->key, key, AES_BLOCK);
  expand_key(&job->stream, key);
  fill_tables(&job->tables);
}

static void encrypt_with_openssl(const study_job *job, size_t first, size_t count, uint8_t *bytes) {
  enum { STEP = 1 << 30 }; /* OpenSSL counts in int */
  uint32_t counter[4];
  aes_counter(&job->stream, first, counter);
  EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
  bool working =
      context && EVP_EncryptInit(context, EVP_aes_128_ctr(), job->key, (uint8_t *)counter);
  for (size_t at = 0, total = count * AES_BLOCK; working && at < total; at += STEP) {
    int step = total - at < STEP ? (int)(total - at) : STEP;
    working = EVP_EncryptUpdate(context, bytes + at, &step, bytes + at, step);
  }
  if (!working)
    study_fail("OpenSSL cannot run AES-128-CTR");
  EVP_CIPHER_CTX_free(context);
}

void study_encrypt_part(const study_job *job, size_t first, size_t count, uint32_t (*blocks)[4]) {
  if (job->cipher == CIPHER_HARDWARE) {
    encrypt_with_openssl(job, first, count, (uint8_t *)blocks);
    return;
  }
  const aes_tables *tables = job->cipher == CIPHER_TABLE ? &job->tables : NULL;
  for (size_t i = 0; i < count; i++)
    aes_encrypt_block(&job->stream, tables, first + i, blocks[i]);
}
