/* OpenSSL as a whole, for the files of this folder. */
#ifndef SECMPI_CRYPTO_LIBRARY_H
#define SECMPI_CRYPTO_LIBRARY_H

#include <stdbool.h>

/* Call it before any other use of OpenSSL. Repeating it is cheap. */
void secmpi_library_start(void);

/* Ends the job with OpenSSL's own account of why it could not do `what`. */
_Noreturn void secmpi_library_fatal(const char *what) __attribute__((cold));

static inline void secmpi_library_require(bool succeeded, const char *what) {
  if (!succeeded)
    secmpi_library_fatal(what);
}

bool secmpi_library_in_fips_mode(void);

#endif
