/* Messages to the user: one line on stderr that starts with "secmpi: ". Any thread may call. */
#ifndef SECMPI_BASE_LOG_H
#define SECMPI_BASE_LOG_H

#include "base/result.h"

void secmpi_log(const char *format, ...) SECMPI_PRINTF(1, 2);

/* For the cause of an end that the caller leaves to MPI or its launcher. */
void secmpi_log_last(const char *format, ...) SECMPI_PRINTF(1, 2);

/* Prints the message and ends the job: through the abort hook if there is one, else by exit 1. */
_Noreturn void secmpi_fatal(const char *format, ...) SECMPI_PRINTF(1, 2) __attribute__((cold));

/* Ends the job with the result's message if it is a failure. */
void secmpi_require(secmpi_result result);

void secmpi_log_set_abort_hook(void (*hook)(void));

/* The witness is told each message that ends the job, before it ends. */
void secmpi_log_set_witness(void (*hook)(const char *cause));

#endif
