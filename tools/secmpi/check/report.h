/* What one run of the checker found, and what it could not check. */
#ifndef SECMPI_CHECK_REPORT_H
#define SECMPI_CHECK_REPORT_H

#include "check/rules.h"
#include "text.h"

typedef struct {
  secmpi_rule rule;
  char *file;            /* absolute */
  unsigned line, column; /* from 1; 0 in a binary */
  char *name;            /* the function concerned, or "" */
  char *message;
  char *accepted; /* the reason, or NULL */
  bool by_baseline;
} secmpi_finding;

typedef struct {
  secmpi_finding *findings;
  size_t count;
  secmpi_words checked; /* absolute paths */
  secmpi_words errors;
} secmpi_report;

typedef struct {
  size_t open, accepted, notes;
} secmpi_tally;

/* The result is valid until the next finding is added. */
secmpi_finding *secmpi_report_add(secmpi_report *report, secmpi_rule rule, const char *file,
                                  const char *name, const char *format, ...) SECMPI_PRINTF(5, 6);

void secmpi_report_checked(secmpi_report *report, const char *file);

/* Keeps the message of a failure; does nothing on success. */
void secmpi_report_error(secmpi_report *report, secmpi_result result);

/* Orders by place, and drops repeats: a header is seen once for each file that includes it. */
void secmpi_report_sort(secmpi_report *report);

secmpi_tally secmpi_report_tally(const secmpi_report *report);
void secmpi_report_free(secmpi_report *report);

#endif
