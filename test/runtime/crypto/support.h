/* What the tests of runtime/crypto share. */
#ifndef SECMPI_TEST_CRYPTO_SUPPORT_H
#define SECMPI_TEST_CRYPTO_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/result.h"

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ||                         \
    __has_feature(memory_sanitizer)
#define UNDER_SANITIZER true
#else
#define UNDER_SANITIZER false
#endif

/* A failed cmocka assertion does not return, which its header does not tell the analyzer. */
#ifdef __clang_analyzer__
#undef assert_non_null
#define assert_non_null(pointer) ((pointer) ? (void)0 : __builtin_trap())
#endif

enum { EXIT_SKIPPED = 77 };

/* The same sequence in every run. For one thread. */
uint64_t next_random(void);
void fill_random(void *out, size_t bytes);

void assert_hex_equal(const void *bytes, const char *hex);
void assert_ok(secmpi_result result);
void assert_error_has(secmpi_result result, const char *words);

/* Runs `body` in a forked child, which must exit with `status` and print `words` on stderr. */
void assert_child_ends(void (*body)(void), int status, const char *words);

#endif
