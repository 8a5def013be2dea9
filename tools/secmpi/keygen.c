#include "base/log.h"
#include "base/settings.h"
#include "command.h"
#include "crypto/keyfile.h"
#include "text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static secmpi_result make_folders_above(const char *path) {
  char *folder = secmpi_text_copy(path);
  secmpi_result result = SECMPI_OK;
  for (char *at = strchr(folder + 1, '/'); at && !result.error; at = strchr(at + 1, '/')) {
    *at = '\0';
    struct stat status;
    if (stat(folder, &status) != 0 && mkdir(folder, 0700) != 0 && errno != EEXIST)
      result = secmpi_fail("cannot create the folder %s: %s", folder, strerror(errno));
    *at = '/';
  }
  free(folder);
  return result;
}

int secmpi_command_keygen(int argc, char **argv) {
  int first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
  if (first == 1 && argc > 1 && argv[1][0] == '-')
    return secmpi_command_misused("keygen", "unknown option %s", argv[1]);
  if (argc > first + 1)
    return secmpi_command_misused("keygen", "keygen takes at most one file");
  const char *path = argv[first];
  if (!path) {
    secmpi_require(secmpi_settings_load());
    path = secmpi_settings.key_file;
  }
  if (!path || !*path)
    return secmpi_command_misused("keygen", "the key file has no name");
  secmpi_require(make_folders_above(path));
  secmpi_require(secmpi_keyfile_create(path));
  printf("secmpi: wrote a new key to %s; every host of a job needs this same file\n", path);
  return 0;
}
