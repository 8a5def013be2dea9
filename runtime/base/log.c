#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void (*abort_hook)(void);
static void (*witness)(const char *cause);

/* Hydra drops the output that it has not read when it is told to abort, or when an agent ends. */
static void wait_for_the_reader(void) {
  enum { MOST_MILLISECONDS = 1000 };
  struct stat status;
  if (fstat(STDERR_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode))
    return;
  int unread;
  for (int waited = 0;
       waited < MOST_MILLISECONDS && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread;
       waited++)
    usleep(1000);
}

static void print_line(bool is_last, const char *format, va_list arguments) {
  /* fprintf would put a buffer of 8 KiB on the stack, and a thread may have little more. */
  char line[2048] = "secmpi: ";
  size_t start = strlen(line);
  (void)vsnprintf(line + start, sizeof line - start - 1, format, arguments);
  size_t end = strlen(line);
  line[end] = '\n';
  (void)fputs(line, stderr);
  (void)fflush(stderr);
  line[end] = '\0';
  if (is_last && witness)
    witness(line + start);
}

void secmpi_log(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(false, format, arguments);
  va_end(arguments);
}

void secmpi_log_last(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(true, format, arguments);
  va_end(arguments);
  wait_for_the_reader();
}

void secmpi_fatal(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(true, format, arguments);
  va_end(arguments);
  if (abort_hook) {
    wait_for_the_reader();
    abort_hook();
  }
  /* Not exit(): the program's exit handlers could call MPI again. */
  _exit(1);
}

void secmpi_require(secmpi_result result) {
  if (result.error)
    secmpi_fatal("%s", result.error);
}

void secmpi_log_set_abort_hook(void (*hook)(void)) {
  abort_hook = hook;
}

void secmpi_log_set_witness(void (*hook)(const char *cause)) {
  witness = hook;
}
