#include "text.h"

#include "base/log.h"
#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *secmpi_text_vformat(const char *format, va_list arguments) {
  char *text = NULL;
  if (vasprintf(&text, format, arguments) < 0)
    secmpi_fatal("out of memory");
  return text;
}

char *secmpi_text_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = secmpi_text_vformat(format, arguments);
  va_end(arguments);
  return text;
}

char *secmpi_text_copy(const char *text) {
  return text ? secmpi_text_format("%s", text) : NULL;
}

bool secmpi_text_starts(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

bool secmpi_text_ends(const char *text, const char *end) {
  size_t length = strlen(text);
  return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

bool secmpi_text_among(const char *text, const char *const *list) {
  while (*list && strcmp(text, *list) != 0)
    list++;
  return *list != NULL;
}

bool secmpi_text_starts_any(const char *text, const char *const *list) {
  while (*list && !secmpi_text_starts(text, *list))
    list++;
  return *list != NULL;
}

void secmpi_words_take(secmpi_words *words, char *word) {
  words->items = (char **)secmpi_realloc((void *)words->items, words->count + 2, sizeof word);
  words->items[words->count++] = word;
  words->items[words->count] = NULL;
}

void secmpi_words_add(secmpi_words *words, const char *word) {
  secmpi_words_take(words, secmpi_text_copy(word));
}

bool secmpi_words_have(const secmpi_words *words, const char *word) {
  return words->count && secmpi_text_among(word, (const char *const *)words->items);
}

void secmpi_words_free(secmpi_words *words) {
  for (size_t i = 0; i < words->count; i++)
    free(words->items[i]);
  free((void *)words->items);
  *words = (secmpi_words){0};
}

void secmpi_words_split(secmpi_words *words, const char *text, const char *separators) {
  while (text) {
    size_t length = strcspn(text, separators);
    secmpi_words_take(words, secmpi_text_format("%.*s", (int)length, text));
    text = text[length] ? text + length + 1 : NULL;
  }
}

const char *secmpi_path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

char *secmpi_path_folder(const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash)
    return secmpi_text_copy(".");
  return secmpi_text_format("%.*s", (int)(slash == path ? 1 : slash - path), path);
}

char *secmpi_path_join(const char *folder, const char *path) {
  if (path[0] == '/')
    return secmpi_text_copy(path);
  return secmpi_text_format("%s%s%s", folder, secmpi_text_ends(folder, "/") ? "" : "/", path);
}

const char *secmpi_path_working_folder(void) {
  static char *folder;
  if (!folder && !(folder = realpath(".", NULL)))
    folder = secmpi_text_copy("/");
  return folder;
}

char *secmpi_path_absolute(const char *path) {
  char *folder = secmpi_path_folder(path);
  char *real = realpath(folder, NULL);
  char *absolute = real ? secmpi_path_join(real, secmpi_path_name(path))
                        : secmpi_path_join(secmpi_path_working_folder(), path);
  free(real);
  free(folder);
  return absolute;
}

const char *secmpi_path_shown(const char *path) {
  const char *folder = secmpi_path_working_folder();
  size_t length = strlen(folder);
  return secmpi_text_starts(path, folder) && path[length] == '/' ? path + length + 1 : path;
}

char *secmpi_path_relative(const char *folder, const char *path) {
  size_t shared = 0;
  for (size_t i = 0; path[i] && (path[i] == folder[i] || !folder[i]); i++) {
    if (path[i] == '/')
      shared = i;
    if (!folder[i])
      break;
  }
  if (!shared)
    return secmpi_text_copy(path);
  char *relative = secmpi_text_copy(path + shared + 1);
  for (const char *at = folder + shared; (at = strchr(at, '/')); at++) {
    char *longer = secmpi_text_format("../%s", relative);
    free(relative);
    relative = longer;
  }
  return relative;
}

char *secmpi_path_find_program(const char *name) {
  if (strchr(name, '/'))
    return access(name, F_OK) == 0 ? secmpi_text_copy(name) : NULL;
  const char *path = getenv("PATH");
  secmpi_words folders = {0};
  secmpi_words_split(&folders, path ? path : "/usr/local/bin:/usr/bin:/bin", ":");
  char *found = NULL;
  for (size_t i = 0; i < folders.count && !found; i++) {
    char *candidate = secmpi_path_join(*folders.items[i] ? folders.items[i] : ".", name);
    struct stat status;
    if (stat(candidate, &status) == 0 && S_ISREG(status.st_mode) && access(candidate, X_OK) == 0)
      found = candidate;
    else
      free(candidate);
  }
  secmpi_words_free(&folders);
  return found;
}

secmpi_result secmpi_path_read(const char *path, char **text, size_t *length) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return secmpi_fail("cannot read %s: %s", path, strerror(errno));
  char *bytes = NULL;
  size_t used = 0;
  for (size_t room = 4096; !bytes || (!feof(file) && !ferror(file)); room *= 2) {
    bytes = secmpi_realloc(bytes, room + 1, 1);
    used += fread(bytes + used, 1, room - used, file);
  }
  int error = ferror(file) ? errno : 0;
  (void)fclose(file);
  if (error) {
    free(bytes);
    return secmpi_fail("cannot read %s: %s", path, strerror(error));
  }
  bytes[used] = '\0';
  *text = bytes;
  *length = used;
  return SECMPI_OK;
}
