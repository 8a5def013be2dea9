#include "crypto/library.h"

#include "base/log.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>

void secmpi_library_start(void) {
  /* A program may call MPI_Finalize from an exit handler that runs after OpenSSL's would. */
  secmpi_library_require(OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL), "start");
  secmpi_library_require(OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL),
                         "load its configuration");
}

void secmpi_library_fatal(const char *what) {
  char reason[256] = "it gives no reason";
  unsigned long code = ERR_peek_last_error();
  if (code)
    ERR_error_string_n(code, reason, sizeof reason);
  secmpi_fatal("OpenSSL failed to %s: %s", what, reason);
}

bool secmpi_library_in_fips_mode(void) {
  secmpi_library_start();
  /* A site may also enforce FIPS by loading that provider alone. */
  return EVP_default_properties_is_fips_enabled(NULL) ||
         (OSSL_PROVIDER_available(NULL, "fips") && !OSSL_PROVIDER_available(NULL, "default"));
}
