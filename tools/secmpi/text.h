/* Strings, lists of them, and paths. Whatever returns `char *` allocates it: release with free().
 */
#ifndef SECMPI_TOOLS_TEXT_H
#define SECMPI_TOOLS_TEXT_H

#include "base/result.h"

#include <stdarg.h>
#include <stddef.h>

char *secmpi_text_format(const char *format, ...) SECMPI_PRINTF(1, 2);
char *secmpi_text_vformat(const char *format, va_list arguments) SECMPI_PRINTF(1, 0);
char *secmpi_text_copy(const char *text); /* NULL gives NULL */
bool secmpi_text_starts(const char *text, const char *start);
bool secmpi_text_ends(const char *text, const char *end);

/* `list` ends with NULL. */
bool secmpi_text_among(const char *text, const char *const *list);
bool secmpi_text_starts_any(const char *text, const char *const *list);

/* Owns its items. Once anything was added, a NULL follows the last, as exec wants. */
typedef struct {
  char **items;
  size_t count;
} secmpi_words;

void secmpi_words_take(secmpi_words *words, char *word);
void secmpi_words_add(secmpi_words *words, const char *word);
bool secmpi_words_have(const secmpi_words *words, const char *word);
void secmpi_words_free(secmpi_words *words);

/* Adds each piece of `text` between separators, empty ones too. NULL has no pieces. */
void secmpi_words_split(secmpi_words *words, const char *text, const char *separators);

const char *secmpi_path_name(const char *path);
char *secmpi_path_folder(const char *path);

/* `path` itself if it is absolute. */
char *secmpi_path_join(const char *folder, const char *path);

const char *secmpi_path_working_folder(void);

/* Resolves links in the folder but not in the name: libfoo.so.1 should not turn into its target. */
char *secmpi_path_absolute(const char *path);

/* Of an absolute path: the part after the working folder, or else all of it. */
const char *secmpi_path_shown(const char *path);

/* The way from one absolute path to another; `path` itself if they share only the root. */
char *secmpi_path_relative(const char *folder, const char *path);

/* The file that a shell would start for `name`, or NULL. */
char *secmpi_path_find_program(const char *name);

/* The whole file, with a NUL after it. */
SECMPI_MUST_USE secmpi_result secmpi_path_read(const char *path, char **text, size_t *length);

#endif
