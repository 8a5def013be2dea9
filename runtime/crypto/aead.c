#include "crypto/aead.h"

#include "base/log.h"
#include "crypto/evp.h"
#include "crypto/secret.h"

struct secmpi_aead {
  secmpi_evp_key evp;
};

/* In secret storage, so false in a forked child, whose keys would derive from a zeroed secret. */
static bool *set_up;

secmpi_result secmpi_aead_setup(secmpi_cipher wanted) {
  if (wanted == SECMPI_CIPHER_NATIVE)
    return secmpi_fail("SECMPI_CIPHER=native: this build has no native cipher");
  if (!set_up)
    set_up = secmpi_secret_alloc(sizeof *set_up);
  *set_up = true;
  return SECMPI_OK;
}

const char *secmpi_aead_name(size_t bytes) {
  (void)bytes;
  return "openssl";
}

secmpi_aead *secmpi_aead_new(const uint8_t key[SECMPI_KEY_BYTES]) {
  return secmpi_aead_new_using(key, SECMPI_CIPHER_AUTO);
}

secmpi_aead *secmpi_aead_new_using(const uint8_t key[SECMPI_KEY_BYTES], secmpi_cipher cipher) {
  if (!*set_up)
    secmpi_fatal("a forked child cannot use MPI: it does not inherit the job's keys");
  if (cipher == SECMPI_CIPHER_NATIVE)
    return NULL;
  secmpi_aead *aead = secmpi_secret_alloc(sizeof *aead);
  secmpi_evp_init(&aead->evp, key);
  secmpi_secret_clear_registers();
  return aead;
}

void secmpi_aead_free(secmpi_aead *aead) {
  if (aead)
    secmpi_evp_forget(&aead->evp);
  secmpi_secret_free(aead, sizeof *aead);
}

void secmpi_aead_seal(const secmpi_aead *aead, uint64_t position, const void *in, size_t bytes,
                      void *out) {
  secmpi_evp_seal(&aead->evp, position, NULL, in, bytes, out);
}

void secmpi_aead_seal_headed(const secmpi_aead *aead, uint64_t position,
                             const uint8_t head[SECMPI_HEAD_BYTES], const void *in, size_t bytes,
                             void *out) {
  secmpi_evp_seal(&aead->evp, position, head, in, bytes, out);
}

bool secmpi_aead_open(const secmpi_aead *aead, uint64_t position, const void *in, size_t bytes,
                      void *out) {
  return secmpi_evp_open(&aead->evp, position, in, bytes, out);
}

#define DEFINE_FIXED(N)                                                                            \
  void secmpi_aead_seal_headed_##N(const secmpi_aead *aead, uint64_t position,                     \
                                   const uint8_t head[SECMPI_HEAD_BYTES], const void *in,          \
                                   size_t bytes, void *out) {                                      \
    secmpi_aead_seal_headed(aead, position, head, in, bytes, out);                                 \
  }                                                                                                \
  bool secmpi_aead_open_##N(const secmpi_aead *aead, uint64_t position, const void *in,            \
                            size_t bytes, void *out) {                                             \
    return secmpi_aead_open(aead, position, in, bytes, out);                                       \
  }
SECMPI_AEAD_FOR_EACH_FIXED(DEFINE_FIXED)
