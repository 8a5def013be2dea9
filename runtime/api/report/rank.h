/* One rank's part of the report: what it called, and what it sent to whom. */
#ifndef SECMPI_API_REPORT_RANK_H
#define SECMPI_API_REPORT_RANK_H

#include "api/report/totals.h"

#include <stdio.h>

/* Call once, as MPI starts: later ports are the program's own. */
void secmpi_report_rank_note_ports(void);

/* These two enclose the program's own traffic, which is all that the rest tell of. */
void secmpi_report_rank_start(void);
void secmpi_report_rank_stop(void);
void secmpi_report_rank_free(void);

/* This rank's share. The tallies are zero until it has stopped. */
secmpi_report_totals secmpi_report_rank_totals(void);

/* The entries of all ranks, end to end, fill a JSON array. */
void secmpi_report_rank_json(FILE *out);
void secmpi_report_rank_text(FILE *out);

void secmpi_report_write_tally(FILE *out, const char *name, secmpi_tally tally);

#endif
