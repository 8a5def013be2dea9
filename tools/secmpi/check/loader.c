#include "check/loader.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The layout of /etc/ld.so.cache. Names are offsets from the header. */
typedef struct {
  char magic[20];
  uint32_t count;
  uint32_t rest[6];
} cache_header;

typedef struct {
  uint32_t flags, name, path, os_version;
  uint64_t hardware;
} cache_entry;

static void add_cached_paths(secmpi_words *paths, const char *name) {
  static const char magic[] = "glibc-ld.so.cache1.1";
  static char *cache;
  static size_t cache_size;
  if (!cache && secmpi_path_read("/etc/ld.so.cache", &cache, &cache_size).error)
    return;
  const char *start = memmem(cache, cache_size, magic, sizeof magic - 1);
  size_t size = start ? cache_size - (size_t)(start - cache) : 0;
  cache_header header;
  if (size < sizeof header)
    return;
  memcpy(&header, start, sizeof header);
  size_t count = SECMPI_MIN(header.count, (size - sizeof header) / sizeof(cache_entry));
  for (size_t i = 0; i < count; i++) {
    cache_entry entry;
    memcpy(&entry, start + sizeof header + i * sizeof entry, sizeof entry);
    if (!entry.hardware && entry.name < size && entry.path < size &&
        strcmp(start + entry.name, name) == 0)
      secmpi_words_add(paths, start + entry.path);
  }
}

static char *expand_origin(const char *text, const secmpi_image *owner) {
  size_t length = secmpi_text_starts(text, "$ORIGIN")     ? strlen("$ORIGIN")
                  : secmpi_text_starts(text, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                          : 0;
  if (!length)
    return secmpi_text_copy(*text ? text : ".");
  /* The kernel resolves links to a program; the loader does not resolve those to a library. */
  char *real = owner->kind == SECMPI_IMAGE_PROGRAM ? realpath(owner->path, NULL) : NULL;
  char *folder = secmpi_path_folder(real ? real : owner->path);
  char *expanded = secmpi_text_format("%s%s", folder, text + length);
  free(real);
  free(folder);
  return expanded;
}

static void add_paths(secmpi_words *paths, const char *list, const secmpi_image *owner,
                      const char *name) {
  secmpi_words folders = {0};
  secmpi_words_split(&folders, list && *list ? list : NULL, ":");
  for (size_t i = 0; i < folders.count; i++) {
    char *folder = expand_origin(folders.items[i], owner);
    secmpi_words_take(paths, secmpi_path_join(folder, name));
    free(folder);
  }
  secmpi_words_free(&folders);
}

static secmpi_words candidates(const secmpi_process *process, size_t asker, const char *name) {
  const secmpi_image *image = &process->items[asker].image;
  secmpi_words paths = {0};
  if (strchr(name, '/')) {
    secmpi_words_take(&paths, expand_origin(name, image));
    return paths;
  }
  for (size_t at = asker; !image->runpath; at = process->items[at].needed_by) {
    const secmpi_image *owner = &process->items[at].image;
    if (!owner->runpath)
      add_paths(&paths, owner->rpath, owner, name);
    if (at == 0)
      break;
  }
  add_paths(&paths, getenv("LD_LIBRARY_PATH"), &process->items[0].image, name);
  add_paths(&paths, image->runpath, image, name);
  add_cached_paths(&paths, name);
  add_paths(&paths,
            "/lib/" SECMPI_MULTIARCH ":/usr/lib/" SECMPI_MULTIARCH
            ":/lib64:/usr/lib64:/lib:/usr/lib",
            image, name);
  return paths;
}

static bool has_soname(const secmpi_process *process, const char *name) {
  for (size_t i = 0; i < process->count; i++)
    if (process->items[i].image.soname && strcmp(process->items[i].image.soname, name) == 0)
      return true;
  return false;
}

static bool has_file(const secmpi_process *process, const secmpi_image *image) {
  for (size_t i = 0; i < process->count; i++)
    if (process->items[i].image.device == image->device &&
        process->items[i].image.inode == image->inode)
      return true;
  return false;
}

static secmpi_result load_first(secmpi_process *process, size_t asker, const secmpi_words *paths,
                                const char *name) {
  for (size_t i = 0; i < paths->count; i++) {
    secmpi_image image;
    if (access(paths->items[i], R_OK) != 0)
      continue;
    SECMPI_TRY(secmpi_image_open(&image, paths->items[i]));
    bool fits = secmpi_image_same_machine(&image, &process->items[0].image);
    if (fits && !has_file(process, &image))
      secmpi_process_add(process, &image, asker);
    else
      secmpi_image_close(&image);
    if (fits)
      return SECMPI_OK;
  }
  return secmpi_fail("%s needs %s, which cannot be found; set LD_LIBRARY_PATH as for a run",
                     process->items[asker].image.path, name);
}

void secmpi_process_add(secmpi_process *process, const secmpi_image *image, size_t needed_by) {
  process->items = secmpi_realloc(process->items, process->count + 1, sizeof *process->items);
  process->items[process->count++] = (secmpi_loaded){*image, needed_by};
}

secmpi_result secmpi_process_load(secmpi_process *process) {
  for (size_t asker = 0; asker < process->count; asker++)
    for (size_t i = 0; i < process->items[asker].image.needed.count; i++) {
      const char *name = process->items[asker].image.needed.items[i];
      if (has_soname(process, name))
        continue;
      secmpi_words paths = candidates(process, asker, name);
      secmpi_result result = load_first(process, asker, &paths, name);
      secmpi_words_free(&paths);
      SECMPI_TRY(result);
    }
  return SECMPI_OK;
}

void secmpi_process_free(secmpi_process *process) {
  for (size_t i = 0; i < process->count; i++)
    secmpi_image_close(&process->items[i].image);
  free(process->items);
  *process = (secmpi_process){0};
}
