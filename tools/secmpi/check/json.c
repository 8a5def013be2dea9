#include "check/json.h"

#include "base/log.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

secmpi_result secmpi_json_parse(const char *text, size_t length, const char *title,
                                json_t **value) {
  if (length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
    return secmpi_fail("%s is in UTF-16; save it as UTF-8", title);
  size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  json_error_t error;
  *value = json_loadb(text + mark, length - mark, JSON_REJECT_DUPLICATES, &error);
  if (!*value)
    return secmpi_fail("%s:%d: not valid JSON: %s", title, error.line, error.text);
  return SECMPI_OK;
}

/* The length of the character at the start of `text`, or 0. jansson judges the long ones. */
static size_t character_length(const char *text) {
  unsigned char first = (unsigned char)*text;
  if (first < 0x80)
    return 1;
  size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  json_t *valid = json_stringn(text, strnlen(text, length));
  json_decref(valid);
  return valid ? length : 0;
}

json_t *secmpi_json_text(const char *text) {
  static const char replacement[3] = {'\xef', '\xbf', '\xbd'};
  char *mended = secmpi_alloc(strlen(text) + 1, sizeof replacement);
  size_t used = 0;
  while (*text) {
    size_t length = character_length(text);
    memcpy(mended + used, length ? text : replacement, length ? length : sizeof replacement);
    used += length ? length : sizeof replacement;
    text += length ? length : 1;
  }
  json_t *value = json_stringn(mended, used);
  free(mended);
  return value;
}

void secmpi_json_print(FILE *to, json_t *document) {
  if (!document)
    secmpi_fatal("out of memory");
  (void)json_dumpf(document, to, JSON_INDENT(2));
  (void)fputc('\n', to);
  json_decref(document);
}

const char *secmpi_json_member(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}
