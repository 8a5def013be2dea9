/* The one way in which code below the MPI interface reports a failure that it can explain. */
#ifndef SECMPI_BASE_RESULT_H
#define SECMPI_BASE_RESULT_H

#include <stdbool.h>

#define SECMPI_MUST_USE __attribute__((warn_unused_result))
#define SECMPI_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define SECMPI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SECMPI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* On a shared variable's declaration: lets other files reach it without an indirection. */
#define SECMPI_HIDDEN __attribute__((visibility("hidden")))

/* `error` is NULL on success. Otherwise it names the cause, for the user, without the "secmpi: "
 * prefix, and stays valid until this thread's next failure. */
typedef struct {
  const char *error;
} secmpi_result;

#define SECMPI_OK ((secmpi_result){0})

/* An earlier failure's text may be one of the arguments. */
SECMPI_MUST_USE secmpi_result secmpi_fail(const char *format, ...) SECMPI_PRINTF(1, 2);

#define SECMPI_TRY(expression)                                                                     \
  do {                                                                                             \
    secmpi_result tried = (expression);                                                            \
    if (tried.error)                                                                               \
      return tried;                                                                                \
  } while (0)

#endif
