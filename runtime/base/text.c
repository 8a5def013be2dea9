#include "base/text.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The bytes of the blank at one end of a text, or 0. Pasted text brings no-break spaces. */
static size_t blank_at(secmpi_span span, bool end) {
  if (span.length >= 2 && memcmp(span.start + (end ? span.length - 2 : 0), "\xc2\xa0", 2) == 0)
    return 2;
  int c = span.length ? span.start[end ? span.length - 1 : 0] : 0;
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static int lower(char c) {
  return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

secmpi_span secmpi_span_of(const char *text) {
  return (secmpi_span){text, strlen(text)};
}

secmpi_span secmpi_span_trim(secmpi_span span) {
  for (size_t blank; (blank = blank_at(span, false)); span.length -= blank)
    span.start += blank;
  for (size_t blank; (blank = blank_at(span, true));)
    span.length -= blank;
  return span;
}

bool secmpi_span_is(secmpi_span span, const char *word) {
  if (span.length != strlen(word))
    return false;
  for (size_t i = 0; i < span.length; i++)
    if (lower(span.start[i]) != lower(word[i]))
      return false;
  return true;
}

secmpi_span secmpi_span_cut(secmpi_span *rest, char separator) {
  secmpi_span front = {rest->start, 0};
  while (front.length < rest->length && front.start[front.length] != separator)
    front.length++;
  size_t used = SECMPI_MIN(front.length + 1, rest->length);
  *rest = (secmpi_span){rest->start + used, rest->length - used};
  return front;
}

bool secmpi_span_take_number(secmpi_span *rest, double *number) {
  enum { DIGITS_MAX = 30 };
  double value = 0;
  double scale = 1;
  bool fraction = false;
  size_t digits = 0;
  size_t at = 0;
  for (; at < rest->length; at++) {
    char c = rest->start[at];
    if (c == '.' && !fraction) {
      fraction = true;
    } else if (c >= '0' && c <= '9') {
      value = (value * 10) + (c - '0');
      scale *= fraction ? 10 : 1;
      digits++;
    } else {
      break;
    }
  }
  if (digits == 0 || digits > DIGITS_MAX)
    return false;
  *number = value / scale;
  *rest = secmpi_span_trim((secmpi_span){rest->start + at, rest->length - at});
  return true;
}

bool secmpi_span_to_size(secmpi_span span, uint64_t *bytes) {
  static const char *const units[][3] = {
      {"", "B", "bytes"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
  double number = 0;
  span = secmpi_span_trim(span);
  if (!secmpi_span_take_number(&span, &number))
    return false;
  for (size_t power = 0; power < SECMPI_COUNT_OF(units); power++) {
    for (size_t i = 0; i < SECMPI_COUNT_OF(*units); i++) {
      if (!secmpi_span_is(span, units[power][i]))
        continue;
      if (number > 0x1p53)
        return false;
      *bytes = (uint64_t)number;
      return (double)*bytes == number;
    }
    number *= 1024;
  }
  return false;
}

secmpi_label secmpi_text_printable(secmpi_span span) {
  enum { SHOWN_MAX = 40 };
  secmpi_label label = {""};
  for (size_t i = 0; i < span.length && i < SHOWN_MAX; i++)
    label.text[i] = (char)(span.start[i] >= ' ' && span.start[i] <= '~' ? span.start[i] : '?');
  if (span.length > SHOWN_MAX)
    memcpy(label.text + SHOWN_MAX, "...", sizeof "...");
  return label;
}

secmpi_label secmpi_text_size(uint64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
  size_t unit = 0;
  for (; unit + 1 < SECMPI_COUNT_OF(units) && bytes && bytes % 1024 == 0; unit++)
    bytes /= 1024;
  secmpi_label label;
  (void)snprintf(label.text, sizeof label.text, "%" PRIu64 " %s", bytes, units[unit]);
  return label;
}

secmpi_label secmpi_text_number(double number, unsigned decimals) {
  secmpi_label label;
  (void)snprintf(label.text, sizeof label.text, "%.*f", (int)decimals, number);
  /* Put a point in place of the locale's separator, which may have several bytes. */
  char *separator = label.text + strspn(label.text, "-0123456789");
  char *fraction = separator + strcspn(separator, "0123456789");
  if (*fraction) {
    *separator = '.';
    memmove(separator + 1, fraction, strlen(fraction) + 1);
  }
  return label;
}

secmpi_label secmpi_text_duration(double nanoseconds) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  double value = nanoseconds;
  size_t unit = 0;
  for (; unit + 1 < SECMPI_COUNT_OF(units) && value >= 999.5; unit++)
    value /= 1000;
  unsigned decimals = (unsigned)(value < 99.95) + (unsigned)(value < 9.995);
  secmpi_label label;
  (void)snprintf(label.text, sizeof label.text, "%.40s %s",
                 secmpi_text_number(value, decimals).text, units[unit]);
  return label;
}
