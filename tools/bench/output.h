/* Files that are written whole or not at all. */
#ifndef SECMPI_BENCH_OUTPUT_H
#define SECMPI_BENCH_OUTPUT_H

#include "base/result.h"

/* Finds out, before a long measurement, whether its result could be saved. */
SECMPI_MUST_USE secmpi_result bench_output_check(const char *path);

SECMPI_MUST_USE secmpi_result bench_output_write(const char *path, const char *text);

#endif
