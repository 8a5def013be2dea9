/* JSON as people save it, and text that JSON can hold. */
#ifndef SECMPI_CHECK_JSON_H
#define SECMPI_CHECK_JSON_H

#include "base/result.h"

#include <jansson.h>

/* Skips a byte-order mark. `title` names the text in messages. */
SECMPI_MUST_USE secmpi_result secmpi_json_parse(const char *text, size_t length, const char *title,
                                                json_t **value);

/* A file name is any bytes. Each that is no part of valid UTF-8 becomes U+FFFD. */
json_t *secmpi_json_text(const char *text);

/* Prints the document and releases it. */
void secmpi_json_print(FILE *to, json_t *document);

/* NULL if the member is missing or no string. */
const char *secmpi_json_member(const json_t *object, const char *key);

#endif
