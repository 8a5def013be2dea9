#include "crypto/keyfile.h"

#include "crypto/kdf.h"
#include "crypto/secret.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 8192 };

static const char preamble[] = "# Keep this file secret. Every rank of a job needs the same one.\n"
                               "secmpi-key 1\n";

typedef struct {
  uint8_t key[SECMPI_KEY_BYTES];
  char text[LARGEST_FILE + 1];
  size_t bytes;
} contents;

static secmpi_result check_access(int file, const char *path) {
  struct stat status;
  if (fstat(file, &status))
    return secmpi_fail("cannot read the key file %s: %s", path, strerror(errno));
  if (!S_ISREG(status.st_mode))
    return secmpi_fail("the key file %s is %s", path,
                       S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
  /* Container platforms mount a secret as root's, and let the job read it through its group. */
  mode_t allowed = status.st_uid == 0 && geteuid() != 0 ? S_IRGRP : 0;
  mode_t exposed = status.st_mode & (S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH) & ~allowed;
  if (exposed)
    return secmpi_fail("the key file %s is %s by others (mode %04o): run `chmod 600` on it", path,
                       exposed & (S_IRGRP | S_IROTH) ? "readable" : "writable",
                       status.st_mode & 07777);
  return SECMPI_OK;
}

static secmpi_result read_text(int file, const char *path, contents *into) {
  SECMPI_TRY(check_access(file, path));
  while (into->bytes <= LARGEST_FILE) {
    ssize_t got = read(file, into->text + into->bytes, sizeof into->text - into->bytes);
    if (got == 0)
      return SECMPI_OK;
    if (got > 0)
      into->bytes += (size_t)got;
    else if (errno != EINTR)
      return secmpi_fail("cannot read the key file %s: %s", path, strerror(errno));
  }
  return secmpi_fail("the key file %s is not a secmpi key: it has more than %d bytes", path,
                     LARGEST_FILE);
}

secmpi_result secmpi_keyfile_read(const char *path, uint8_t key[SECMPI_KEY_BYTES]) {
  /* Without O_NONBLOCK, a named pipe would hang the job here. */
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0 && errno == ENOENT)
    return secmpi_fail(
        "no key file at %s: run `secmpi keygen` once, and give every host the same file", path);
  if (file < 0)
    return secmpi_fail("cannot read the key file %s: %s", path, strerror(errno));
  contents *held = secmpi_secret_alloc(sizeof *held);
  secmpi_result result = read_text(file, path, held);
  close(file);
  if (!result.error) {
    result = secmpi_keyfile_parse(held->text, held->bytes, key);
    if (result.error)
      result =
          secmpi_fail("the key file %s %s; copy it again, or make a new one with `secmpi keygen`",
                      path, result.error);
  }
  secmpi_secret_free(held, sizeof *held);
  return result;
}

static void compose(contents *fresh) {
  static const char digits[] = "0123456789abcdef";
  secmpi_random(fresh->key, sizeof fresh->key);
  char *at = stpcpy(fresh->text, preamble);
  for (size_t i = 0; i < sizeof fresh->key; i++) {
    *at++ = digits[fresh->key[i] >> 4];
    *at++ = digits[fresh->key[i] & 15];
  }
  *at++ = '\n';
  fresh->bytes = (size_t)(at - fresh->text);
}

/* Returns 0 or an errno value, as the next two functions do. */
static int make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    int error = access(path, F_OK) && mkdir(path, S_IRWXU) && errno != EEXIST ? errno : 0;
    *slash = '/';
    if (error)
      return error;
  }
  return 0;
}

static int write_and_close(int file, const contents *fresh) {
  int error = fchmod(file, S_IRUSR | S_IWUSR) ? errno : 0;
  for (size_t done = 0; !error && done < fresh->bytes;) {
    ssize_t written = write(file, fresh->text + done, fresh->bytes - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno != EINTR)
      error = errno;
  }
  if (!error && fsync(file))
    error = errno;
  return close(file) && !error ? errno : error;
}

/* Both calls refuse an existing name. NFS lacks the first, and some file systems the second. */
static int publish(const char *draft, const char *path) {
  if (!renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE))
    return 0;
  return link(draft, path) ? errno : 0;
}

static int create(const char *path, const contents *fresh) {
  struct stat existing;
  if (!lstat(path, &existing))
    return EEXIST;
  char draft[PATH_MAX];
  if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft)
    return ENAMETOOLONG;
  int error = make_folders(draft);
  if (error)
    return error;
  int file = mkostemp(draft, O_CLOEXEC);
  if (file < 0)
    return errno;
  error = write_and_close(file, fresh);
  if (!error)
    error = publish(draft, path);
  unlink(draft);
  return error;
}

secmpi_result secmpi_keyfile_create(const char *path) {
  if (!*path || path[strlen(path) - 1] == '/')
    return secmpi_fail("cannot write the key file \"%s\": that is not a file's name", path);
  contents *fresh = secmpi_secret_alloc(sizeof *fresh);
  compose(fresh);
  int error = create(path, fresh);
  secmpi_secret_free(fresh, sizeof *fresh);
  secmpi_secret_clear_stack();
  if (error == EEXIST)
    return secmpi_fail("%s already exists, and a key is never overwritten: move it away first",
                       path);
  return error ? secmpi_fail("cannot write the key file %s: %s", path, strerror(error)) : SECMPI_OK;
}
