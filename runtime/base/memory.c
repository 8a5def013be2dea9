#include "base/memory.h"

#include "base/log.h"

#include <stdlib.h>

static void *checked(void *memory, size_t count, size_t size) {
  if (!memory)
    secmpi_fatal("out of memory: cannot allocate %zu items of %zu bytes", count, size);
  return memory;
}

void *secmpi_alloc(size_t count, size_t size) {
  return checked(calloc(count ? count : 1, size ? size : 1), count, size);
}

void *secmpi_realloc(void *memory, size_t count, size_t size) {
  return checked(reallocarray(memory, count ? count : 1, size ? size : 1), count, size);
}
