/* Errors, memory and files. */
#include "study.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void study_fail(const char *format, ...) {
  char text[2048];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  (void)fprintf(stderr, "aes-study: %s\n", text);
  study_mpi_abort();
  _exit(EXIT_FAILURE);
}

void *study_allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory)
    study_fail("out of memory (%zu x %zu bytes)", count, size);
  return memory;
}

study_data study_read_file(const char *path) {
  FILE *file = fopen(path, "re");
  struct stat status;
  if (!file || fstat(fileno(file), &status))
    study_fail("cannot read %s: %s", path, strerror(errno));
  /* The size is only a first guess: the file may be a pipe. */
  size_t room = (study_block_count((size_t)status.st_size) + 1) * AES_BLOCK;
  study_data data = {study_allocate(room, 1), 0};
  for (;; room *= 2) {
    data.bytes += fread((char *)data.blocks + data.bytes, 1, room - data.bytes, file);
    if (feof(file) || ferror(file))
      break;
    void *larger = memcpy(study_allocate(room, 2), data.blocks, room);
    free(data.blocks);
    data.blocks = larger;
  }
  if (ferror(file))
    study_fail("cannot read %s: %s", path, strerror(errno));
  (void)fclose(file);
  return data;
}

/* Returns 0 or an errno value, as the next function does. */
static int write_and_close(FILE *file, const void *bytes, size_t count) {
  if (!file)
    return errno;
  int error = fwrite(bytes, 1, count, file) == count ? 0 : errno;
  return fclose(file) && !error ? errno : error;
}

static int replace(const char *path, mode_t mode, const void *bytes, size_t count) {
  char *draft = NULL;
  if (asprintf(&draft, "%s.XXXXXX", path) < 0)
    return ENOMEM;
  int file = mkostemp(draft, O_CLOEXEC);
  int error = file < 0 ? errno : write_and_close(fdopen(file, "w"), bytes, count);
  if (!error && (chmod(draft, mode) || rename(draft, path)))
    error = errno;
  if (error && file >= 0)
    unlink(draft);
  free(draft);
  return error;
}

void study_write_file(const char *path, const void *bytes, size_t count) {
  mode_t mask = umask(0);
  umask(mask);
  struct stat status;
  int error = 0;
  if (stat(path, &status)) {
    error = replace(path, 0666 & ~mask, bytes, count);
  } else if (S_ISREG(status.st_mode)) {
    char *target = realpath(path, NULL); /* so that a symbolic link survives */
    error = target ? replace(target, status.st_mode & 0777, bytes, count) : errno;
    free(target);
  } else {
    error = write_and_close(fopen(path, "we"), bytes, count); /* a pipe or a device */
  }
  if (error)
    study_fail("cannot write %s: %s", path, strerror(error));
}
