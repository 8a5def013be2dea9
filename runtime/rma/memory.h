/* The memory that one rank exposes in a window: its bounds, and what commands do to it. */
#ifndef SECMPI_RMA_MEMORY_H
#define SECMPI_RMA_MEMORY_H

#include "rma/command.h"

typedef struct {
  uint64_t start, end;
  uint64_t reach; /* the largest end of this region and those before it, for they may overlap */
} secmpi_region;

typedef struct {
  void *base; /* NULL in a dynamic window, where an offset is an address */
  uint64_t size;
  secmpi_region *regions; /* attached to a dynamic window; sorted by start */
  size_t region_count, region_capacity;
} secmpi_memory;

void secmpi_memory_attach(secmpi_memory *memory, const void *base, uint64_t size);

/* Does nothing if no region starts there. */
void secmpi_memory_detach(secmpi_memory *memory, const void *base);

bool secmpi_memory_contains(const secmpi_memory *memory, const secmpi_run *run);

/* The runs must be inside the memory. `reply` gets the bytes that the command takes. Never drops
 * the lock, which makes it atomic within this process. */
void secmpi_memory_apply(const secmpi_memory *memory, const secmpi_command *command, void *reply);

#endif
