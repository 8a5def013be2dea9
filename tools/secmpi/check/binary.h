#ifndef SECMPI_CHECK_BINARY_H
#define SECMPI_CHECK_BINARY_H

#include "check/report.h"

/* Checks an object, archive, shared library or program. `preloaded`: as `secmpi run` starts it. */
SECMPI_MUST_USE secmpi_result secmpi_check_binary(secmpi_report *report, const char *path,
                                                  bool preloaded);

#endif
