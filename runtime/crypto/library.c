#include "crypto/library.h"

#include "base/log.h"
#include "crypto/instance.h"

#include <dlfcn.h>
#include <pthread.h>

#define SONAME "libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)
#define PATH SECMPI_OPENSSL_FOLDER "/" SONAME

secmpi_library_functions secmpi_openssl;

/* The path comes before the loader's search, which may lead to a copy that came with the program
 * and knows nothing of the system's configuration. The later choices seal just as well, but share
 * the library with the program. A configured provider that links libcrypto itself, as `legacy`
 * does, brings the system's library into the process either way. */
static void *load(void) {
  void *library = secmpi_instance_load(PATH);
  if (!library)
    library = dlopen(PATH, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    secmpi_fatal("cannot load OpenSSL from %s or elsewhere: %s", SECMPI_OPENSSL_FOLDER, dlerror());
  return library;
}

static void *find(void *library, const char *name) {
  void *function = dlsym(library, name);
  if (!function)
    secmpi_fatal("cannot use OpenSSL: %s", dlerror());
  return function;
}

static void start(void) {
  void *library = load();
#define FIND(name) *(void **)&secmpi_openssl.name = find(library, #name);
  SECMPI_LIBRARY_FUNCTIONS(FIND)
  /* A program may call MPI_Finalize from an exit handler that runs after OpenSSL's would. */
  secmpi_library_require(secmpi_openssl.OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL), "start");
  secmpi_library_require(secmpi_openssl.OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL),
                         "load its configuration");
}

void secmpi_library_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
}

void secmpi_library_fatal(const char *what) {
  char reason[256] = "it gives no reason";
  unsigned long code = secmpi_openssl.ERR_peek_last_error();
  if (code)
    secmpi_openssl.ERR_error_string_n(code, reason, sizeof reason);
  secmpi_fatal("OpenSSL failed to %s: %s", what, reason);
}

bool secmpi_library_in_fips_mode(void) {
  secmpi_library_start();
  /* A site may also enforce FIPS by loading that provider alone. */
  return secmpi_openssl.EVP_default_properties_is_fips_enabled(NULL) ||
         (secmpi_openssl.OSSL_PROVIDER_available(NULL, "fips") &&
          !secmpi_openssl.OSSL_PROVIDER_available(NULL, "default"));
}
