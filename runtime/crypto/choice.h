/* Start-up trials of the native back end against OpenSSL. */
#ifndef SECMPI_CRYPTO_CHOICE_H
#define SECMPI_CRYPTO_CHOICE_H

#include "crypto/aead.h"

typedef struct {
  size_t bytes;
  uint64_t native_ns;
  uint64_t openssl_ns;
} secmpi_choice_trial;

/* The two keys, here and below, are one key made for each back end. */
bool secmpi_choice_agree(const secmpi_aead *native, const secmpi_aead *openssl);

/* Returns the size from which OpenSSL is faster: 0 if always, SIZE_MAX if never. */
size_t secmpi_choice_measure(const secmpi_aead *native, const secmpi_aead *openssl);

/* The same, from trials in order of size. */
size_t secmpi_choice_crossover(const secmpi_choice_trial *trials, size_t count);

#endif
