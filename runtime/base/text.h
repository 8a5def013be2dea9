/* Reading and showing what people type. Nothing here depends on the program's locale. */
#ifndef SECMPI_BASE_TEXT_H
#define SECMPI_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Part of a text, not terminated. */
typedef struct {
  const char *start;
  size_t length;
} secmpi_span;

/* A short text, by value, to be used as an argument: printf("%s", secmpi_text_size(n).text). */
typedef struct {
  char text[72];
} secmpi_label;

secmpi_span secmpi_span_of(const char *text);
secmpi_span secmpi_span_trim(secmpi_span span);

/* Ignores the case of ASCII letters. */
bool secmpi_span_is(secmpi_span span, const char *word);

/* Returns what precedes the first `separator`, or all of `rest`, and leaves what follows it. */
secmpi_span secmpi_span_cut(secmpi_span *rest, char separator);

/* Takes an unsigned decimal number, and the blanks after it, from the front of `rest`. */
bool secmpi_span_take_number(secmpi_span *rest, double *number);

/* A whole number of bytes: 4096, 256K, 1MiB or 1.5 MB. K, M and G are powers of 1,024. */
bool secmpi_span_to_size(secmpi_span span, uint64_t *bytes);

/* For a message: shortened, with '?' for each byte that is not printable ASCII. */
secmpi_label secmpi_text_printable(secmpi_span span);

/* Exact, in the largest unit that divides it: "64 KiB", "65440 B". */
secmpi_label secmpi_text_size(uint64_t bytes);

/* With `decimals` digits after a point. */
secmpi_label secmpi_text_number(double number, unsigned decimals);

/* Three digits and a unit: "412 ns", "3.41 ms". */
secmpi_label secmpi_text_duration(double nanoseconds);

#endif
