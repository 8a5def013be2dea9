/* cmocka, with the headers that must come before it. */
#ifndef SECMPI_TEST_UNIT_H
#define SECMPI_TEST_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define UNIT_TEST(name) static void name(void **state __attribute__((unused)))

static inline void assert_contains(const char *text, const char *part) {
  if (!text || !strstr(text, part))
    fail_msg("expected \"%s\" in \"%s\"", part, text ? text : "(no text)");
}

#endif
