#include "output.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* These return an errno value. Without a text they only try. */
static int put(const char *path, const char *mode, const char *text, bool durable) {
  FILE *file = fopen(path, mode);
  if (!file)
    return errno;
  bool failed = text && (fputs(text, file) < 0 || fflush(file) || (durable && fsync(fileno(file))));
  int error = failed ? errno : 0;
  return fclose(file) && !error ? errno : error;
}

static int replace(const char *path, const char *text) {
  struct stat existing;
  if (!*path)
    return ENOENT;
  /* A device or a pipe cannot be replaced, only written to. */
  if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
    return text || S_ISDIR(existing.st_mode) ? put(path, "we", text, false) : 0;
  char target[PATH_MAX];
  char draft[PATH_MAX + 32];
  if (realpath(path, target))
    path = target;
  if (snprintf(draft, sizeof draft, "%s.%ld.part", path, (long)getpid()) >= (int)sizeof draft)
    return ENAMETOOLONG;
  int error = put(draft, "wxe", text, true);
  if (!error && text && rename(draft, path))
    error = errno;
  if (error != EEXIST)
    unlink(draft);
  return error;
}

secmpi_result bench_output_write(const char *path, const char *text) {
  int error = replace(path, text);
  return error ? secmpi_fail("cannot write \"%s\": %s", path, strerror(error)) : SECMPI_OK;
}

secmpi_result bench_output_check(const char *path) {
  return bench_output_write(path, NULL);
}
