#include "prefix.h"

#include "base/log.h"
#include "text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *secmpi_prefix(void) {
  static char prefix[PATH_MAX];
  static bool known;
  if (known)
    return prefix;
  if (!realpath("/proc/self/exe", prefix))
    secmpi_fatal("cannot find where secmpi is installed: /proc/self/exe: %s", strerror(errno));
  for (int level = 0; level < 2; level++) {
    char *slash = strrchr(prefix, '/');
    if (slash)
      *slash = '\0';
  }
  known = true;
  return prefix;
}

char *secmpi_prefix_path(const char *relative) {
  return secmpi_text_format("%s/%s", secmpi_prefix(), relative);
}
