#include "base/result.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

secmpi_result secmpi_fail(const char *format, ...) {
  static _Thread_local char kept[1024];
  char text[sizeof kept] = "";
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(kept, text, sizeof kept);
  return (secmpi_result){kept};
}
