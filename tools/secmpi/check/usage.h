/* What one ELF file has to do with MPI. */
#ifndef SECMPI_CHECK_USAGE_H
#define SECMPI_CHECK_USAGE_H

#include "check/names.h"
#include "image.h"

typedef enum { SECMPI_PART_PROGRAM, SECMPI_PART_MPI, SECMPI_PART_RUNTIME } secmpi_part;

typedef struct {
  secmpi_name name;
  bool defined;
  bool exported; /* a definition that the loader sees */
  bool asked;    /* an import of the program's own, not one that mpicxx.h brought */
} secmpi_mention;

typedef struct {
  const secmpi_image *image;
  secmpi_part part;
  secmpi_mention *mentions; /* of functions that are not plain */
  size_t count;
  secmpi_words plain_calls;
  bool has_bindings;         /* it includes mpicxx.h */
  bool calls_hidden_methods; /* it uses those bindings, and imports nothing that says for what */
  bool calls_dlopen, calls_dlsym;
  secmpi_words looked_up;      /* MPI names that it seems to hand to dlsym */
  const char *other_transport; /* or NULL */
} secmpi_usage;

/* Only for the file that the user named is the code read; for its libraries that takes too long. */
secmpi_usage secmpi_usage_find(const secmpi_image *image, bool is_input);
void secmpi_usage_free(secmpi_usage *usage);

bool secmpi_usage_exports(const secmpi_usage *usage, const char *symbol);

#endif
