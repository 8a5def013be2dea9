/* Allocation that ends the job with a message when memory runs out, so callers never check. */
#ifndef SECMPI_BASE_MEMORY_H
#define SECMPI_BASE_MEMORY_H

#include <stddef.h>

#define SECMPI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SECMPI_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SECMPI_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define SECMPI_CONTAINER_OF(pointer, type, member)                                                 \
  ((type *)(void *)((char *)(pointer) - offsetof(type, member)))

/* Zeroed. Release with free(). */
void *secmpi_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* New bytes are not zeroed. */
void *secmpi_realloc(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
