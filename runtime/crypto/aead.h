/* AES-256-GCM without associated data. The 96-bit nonce is four zero bytes and then `position`,
 * big-endian. Several threads may use one key at once. No call leaves plaintext or key material in
 * a register or on the stack. */
#ifndef SECMPI_CRYPTO_AEAD_H
#define SECMPI_CRYPTO_AEAD_H

#include "base/result.h"
#include "base/settings.h"

#include <stddef.h>
#include <stdint.h>

enum { SECMPI_KEY_BYTES = 32, SECMPI_TAG_BYTES = 16, SECMPI_HEAD_BYTES = 16 };

typedef struct secmpi_aead secmpi_aead;

/* Chooses and checks the back ends. Call it before any other function here. */
SECMPI_MUST_USE secmpi_result secmpi_aead_setup(secmpi_cipher wanted);

/* The back end that handles messages of this size: "native" or "openssl". */
const char *secmpi_aead_name(size_t bytes);

/* The expanded key lives in secret storage. */
secmpi_aead *secmpi_aead_new(const uint8_t key[SECMPI_KEY_BYTES]);
void secmpi_aead_free(secmpi_aead *aead);

/* Writes `bytes` of ciphertext and then the tag. `out` is `in` or does not overlap it. */
void secmpi_aead_seal(const secmpi_aead *aead, uint64_t position, const void *in, size_t bytes,
                      void *out);

/* Seals one block of head followed by `in`, as one message, without joining them first. */
void secmpi_aead_seal_headed(const secmpi_aead *aead, uint64_t position,
                             const uint8_t head[SECMPI_HEAD_BYTES], const void *in, size_t bytes,
                             void *out);

/* `in` holds `bytes` of ciphertext and then the tag. `out` is `in` or does not overlap it. If the
 * tag is wrong, zeroes `out` and returns false. */
SECMPI_MUST_USE bool secmpi_aead_open(const secmpi_aead *aead, uint64_t position, const void *in,
                                      size_t bytes, void *out);

#endif
