/* Rank 0's table, printed row by row, and the JSON document. Any rank may call these. */
#ifndef SECMPI_BENCH_REPORT_H
#define SECMPI_BENCH_REPORT_H

#include "base/result.h"

#include <jansson.h>

void bench_report_begin(void);
void bench_report_case(unsigned number, unsigned total, const char *name, const char *summary);

/* Both take the result over. */
void bench_report(json_t *result);
void bench_report_sweep(json_t *result);

void bench_report_skip(const char *reason);

/* `path` is where the JSON goes, or NULL. */
SECMPI_MUST_USE secmpi_result bench_report_end(const char *path);

#endif
