#include "api/report/report.h"

#include "api/report/document.h"
#include "api/report/file.h"
#include "api/report/rank.h"
#include "api/setup/bypass.h"
#include "api/setup/gather.h"
#include "base/log.h"
#include "base/settings.h"
#include "coll/internal.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Written by the thread that starts and ends MPI, and read by one that ends the job. */
static struct {
  pid_t process; /* 0 once the report is final; a forked child's fate is not the job's */
  bool started, wanted, json;
  int writer;
  secmpi_report_draft draft; /* in every rank */
  secmpi_report_document document;
} state;

static bool wants_json(void) {
  return secmpi_settings.report && strcmp(secmpi_settings.report, "stderr") != 0;
}

static bool is_writer(void) {
  return state.wanted && state.writer == secmpi_job.rank;
}

/* A stream can take one document only, so it gets none while the job may still finish. A failure is
 * left for the end to tell: the program may yet make the folder. */
static void save_unfinished(const char *cause) {
  char *path = secmpi_report_path(secmpi_settings.report, secmpi_report_identity());
  char *text = secmpi_report_document_json(&state.document, cause);
  if (path && text && (cause || !secmpi_report_file_is_stream(path)) &&
      secmpi_report_file_save(path, text, cause != NULL) == 0 && !cause)
    secmpi_report_draft_note(&state.draft, path, text);
  free(text);
  free(path);
}

static void record_cause(const char *cause) {
  static atomic_bool recorded;
  if (state.process != getpid() || atomic_exchange(&recorded, true))
    return;
  if (state.started && *state.draft.path)
    secmpi_report_draft_add_cause(&state.draft, cause);
  else if (wants_json() && (!state.started || is_writer()))
    save_unfinished(cause);
}

void secmpi_report_arm(void) {
  state.process = getpid();
  state.document.started = time(NULL);
  secmpi_log_set_witness(record_cause);
}

void secmpi_report_begin(void) {
  if (secmpi_job.rank == 0 && wants_json())
    save_unfinished(NULL);
}

int secmpi_report_bid(void) {
  return secmpi_settings.report ? (2 * secmpi_job.rank) + wants_json() : INT_MAX;
}

/* What every rank's `write` puts out, joined at the writer. */
static char *gather(void (*write)(FILE *out)) {
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  if (out)
    write(out);
  if (!out || fclose(out) != 0)
    secmpi_fatal("out of memory: cannot write the report");
  char *all = secmpi_gather_text(text, length, state.writer);
  free(text);
  return all;
}

static secmpi_report_totals add_up(void) {
  secmpi_report_totals totals = secmpi_report_rank_totals();
  secmpi_coll_allreduce_values(secmpi_comm_world, &totals, sizeof totals / (sizeof(uint64_t)),
                               MPI_UINT64_T, MPI_SUM);
  return totals;
}

void secmpi_report_start(int least_bid) {
  state.wanted = least_bid != INT_MAX;
  state.writer = least_bid / 2;
  state.json = least_bid % 2;
  if (state.wanted) {
    secmpi_report_rank_note_ports();
    secmpi_report_totals totals = add_up();
    char *descriptions = gather(secmpi_report_roster_describe);
    if (is_writer())
      state.document.roster = secmpi_report_roster_new(descriptions);
    free(descriptions);
    state.document.totals = totals;
    if (is_writer() && state.json)
      save_unfinished(NULL);
    secmpi_coll_bcast_bytes(secmpi_comm_world, &state.draft, sizeof state.draft, state.writer);
    secmpi_report_rank_start();
  }
  state.started = true;
}

void secmpi_report_collect(void) {
  if (state.wanted)
    secmpi_report_rank_stop();
  secmpi_bypass_warn_together();
  if (!state.wanted)
    return;
  state.document.totals = add_up();
  state.document.ranks = gather(state.json ? secmpi_report_rank_json : secmpi_report_rank_text);
}

static void save_finished(void) {
  char *path = secmpi_report_path(secmpi_settings.report, secmpi_report_identity());
  char *text = secmpi_report_document_json(&state.document, NULL);
  if (!path || !text)
    secmpi_fatal("out of memory: cannot write the report");
  int error = secmpi_report_file_save(path, text, false);
  if (error) {
    secmpi_log("cannot write SECMPI_REPORT to %s: %s. The report follows", path, strerror(error));
    fputs(text, stderr);
  } else {
    /* A relative path has followed the program, if that has changed its folder. */
    secmpi_report_draft_discard(&state.draft);
  }
  free(text);
  free(path);
}

void secmpi_report_finish(void) {
  state.document.ended = time(NULL);
  if (is_writer() && state.json)
    save_finished();
  else if (is_writer())
    secmpi_report_document_text(&state.document, stderr);
  state.process = 0;
  free(state.document.ranks);
  secmpi_report_roster_free(state.document.roster);
  secmpi_report_rank_free();
}
