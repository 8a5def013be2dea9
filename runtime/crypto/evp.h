/* The OpenSSL back end. A key is only its bytes: each thread expands the keys that it used last
 * into contexts of its own, since threads cannot share one. Those lie on OpenSSL's heap, so a core
 * dump or a forked child holds the keys in use. */
#ifndef SECMPI_CRYPTO_EVP_H
#define SECMPI_CRYPTO_EVP_H

#include "crypto/sizes.h"

typedef struct {
  uint64_t id; /* never reused, and zero only in wiped storage */
  uint8_t bytes[SECMPI_KEY_BYTES];
} secmpi_evp_key;

void secmpi_evp_init(secmpi_evp_key *key, const uint8_t bytes[SECMPI_KEY_BYTES]);

/* Wipes the key from the contexts of every thread. */
void secmpi_evp_forget(const secmpi_evp_key *key);

/* The arguments are those of aead.h, but `head` may be NULL. The caller clears the registers and
 * the stack afterwards, and discards the output of a failed open. */
void secmpi_evp_seal(const secmpi_evp_key *key, uint64_t position, const uint8_t *head,
                     const void *in, size_t bytes, void *out);
SECMPI_MUST_USE bool secmpi_evp_open(const secmpi_evp_key *key, uint64_t position, const void *in,
                                     size_t bytes, void *out);

#endif
