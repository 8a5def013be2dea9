/* The user's key file: the line "secmpi-key 1", then 64 hexadecimal digits. No error quotes it. */
#ifndef SECMPI_CRYPTO_KEYFILE_H
#define SECMPI_CRYPTO_KEYFILE_H

#include "base/result.h"
#include "crypto/aead.h"

SECMPI_MUST_USE secmpi_result secmpi_keyfile_read(const char *path, uint8_t key[SECMPI_KEY_BYTES]);

/* An error completes the sentence "the key file ...". On failure `key` is zeroed. */
SECMPI_MUST_USE secmpi_result secmpi_keyfile_parse(const void *text, size_t bytes,
                                                   uint8_t key[SECMPI_KEY_BYTES]);

/* Writes a fresh key, whole or not at all, and never over an existing file. Makes missing folders.
 */
SECMPI_MUST_USE secmpi_result secmpi_keyfile_create(const char *path);

#endif
