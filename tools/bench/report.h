/* Rank 0's table, printed row by row, and the JSON document. Any rank may call these.
 *
 * The document's fields:
 *
 *   format, version     "secmpi-bench", 1
 *   secmpi, mpi, openssl
 *                       their versions
 *   ranks, workers, link, scope, cipher, calibrated
 *                       the job, as rank 0 sees it
 *   init_added_ns       MPI_Init less the MPI library's own part, on the slowest rank. Loading
 *                       libraries is not counted.
 *   init_survey_ns      the part of it that measures costs for the model
 *   results             for each row: case, label, bytes, rounds, steps in a batch, and variants
 *   results[].variants  name, samples_ns by round, and time_ns and ratio to the first variant, each
 *                       with the quartiles low, median and high. A sweep adds chunk, threads and
 *                       predicted_ns, which is predicted before the size is first sent.
 *   skipped             the case and reason of each that could not run
 *   prediction_error    after a sweep: the median over the `chosen` plans, and over `all`
 *   profile             rank 0's costs at the end, as the job has refined them */
#ifndef SECMPI_BENCH_REPORT_H
#define SECMPI_BENCH_REPORT_H

#include "base/result.h"

#include <jansson.h>

void bench_report_begin(void);
void bench_report_case(unsigned number, unsigned total, const char *name, const char *summary);

/* These take the result over. `longest_label` is that of the case's rows. */
void bench_report(json_t *result);
void bench_report_aligned(json_t *result, size_t longest_label);
void bench_report_sweep(json_t *result);

void bench_report_skip(const char *reason);

/* `path` is where the JSON goes, or NULL. */
SECMPI_MUST_USE secmpi_result bench_report_end(const char *path);

#endif
