/* One source file with the way it is compiled. */
#ifndef SECMPI_CHECK_UNIT_H
#define SECMPI_CHECK_UNIT_H

#include "text.h"

typedef enum {
  SECMPI_LANGUAGE_NONE,
  SECMPI_LANGUAGE_C,
  SECMPI_LANGUAGE_CXX,
  SECMPI_LANGUAGE_OTHER /* a source that the plugin cannot read, such as Fortran or CUDA */
} secmpi_language;

typedef struct {
  char *file; /* absolute */
  char *folder;
  secmpi_language language;
  secmpi_words flags; /* for Clang: those that decide what the compiler sees */
  bool lacks_plugin;  /* known only from a compile command */
} secmpi_unit;

typedef struct {
  secmpi_unit *items;
  size_t count;
} secmpi_units;

secmpi_language secmpi_language_of(const char *path);

/* The result is valid until the next unit is added. */
secmpi_unit *secmpi_units_add(secmpi_units *units, const char *folder, const char *file);
void secmpi_units_free(secmpi_units *units);

/* Takes flags and plugin use from a compiler's command line, for GCC or Clang. */
SECMPI_MUST_USE secmpi_result secmpi_unit_read_command(secmpi_unit *unit,
                                                       const secmpi_words *command);

/* Splits as a shell does, without expanding anything. */
SECMPI_MUST_USE secmpi_result secmpi_command_split(const char *text, secmpi_words *words);

/* Adds the entries of a compile_commands.json; `path` is the file or its folder. If `only` holds
 * absolute paths, the entries of other files are left out. */
SECMPI_MUST_USE secmpi_result secmpi_units_read_database(secmpi_units *units, const char *path,
                                                         const secmpi_words *only);

#endif
