/* The user's key file. */
#ifndef SECMPI_CRYPTO_KEYFILE_H
#define SECMPI_CRYPTO_KEYFILE_H

#include "base/result.h"
#include "crypto/aead.h"

SECMPI_MUST_USE secmpi_result secmpi_keyfile_read(const char *path, uint8_t key[SECMPI_KEY_BYTES]);

/* Writes a fresh key, whole or not at all, and never over an existing file. */
SECMPI_MUST_USE secmpi_result secmpi_keyfile_create(const char *path);

#endif
