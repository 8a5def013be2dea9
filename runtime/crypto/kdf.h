/* SHA-256, HKDF-SHA-256 and random bytes. A failure inside OpenSSL ends the job. */
#ifndef SECMPI_CRYPTO_KDF_H
#define SECMPI_CRYPTO_KDF_H

#include <stddef.h>
#include <stdint.h>

enum { SECMPI_HASH_BYTES = 32 };

void secmpi_hash(const void *data, size_t bytes, uint8_t out[SECMPI_HASH_BYTES]);
void secmpi_kdf_extract(const void *salt, size_t salt_bytes, const void *input, size_t input_bytes,
                        uint8_t out[SECMPI_HASH_BYTES]);
void secmpi_kdf_expand(const uint8_t secret[SECMPI_HASH_BYTES], const void *info, size_t info_bytes,
                       uint8_t out[SECMPI_HASH_BYTES]);
void secmpi_random(void *out, size_t bytes);

#endif
