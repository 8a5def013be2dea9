/* Ephemeral ECDH on P-256. */
#ifndef SECMPI_CRYPTO_ECDH_H
#define SECMPI_CRYPTO_ECDH_H

#include "base/result.h"

#include <stdint.h>

/* A public key is an uncompressed point; the shared secret is the x coordinate. */
enum { SECMPI_ECDH_PUBLIC_BYTES = 65, SECMPI_ECDH_SHARED_BYTES = 32 };

typedef struct secmpi_ecdh secmpi_ecdh;

secmpi_ecdh *secmpi_ecdh_new(uint8_t public_key[SECMPI_ECDH_PUBLIC_BYTES]);
void secmpi_ecdh_free(secmpi_ecdh *ecdh);

/* Fails if `theirs` is not a point on the curve. */
SECMPI_MUST_USE secmpi_result secmpi_ecdh_agree(const secmpi_ecdh *ecdh,
                                                const uint8_t theirs[SECMPI_ECDH_PUBLIC_BYTES],
                                                uint8_t shared[SECMPI_ECDH_SHARED_BYTES]);

#endif
