#include "api/report/rank.h"

#include "api/entry.h"
#include "api/report/ranges.h"
#include "api/setup/bypass.h"
#include "api/site/site.h"
#include "base/memory.h"
#include "base/slurm.h"
#include "crypto/aead.h"
#include "engine/state.h"
#include "job/credential.h"
#include "job/host.h"
#include "job/launch.h"
#include "workers/pool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TRANSPORTS_MAX = 8 };

typedef struct {
  uint64_t records_at_start;
  const char *transport; /* NULL unless something was sent to it */
} destination;

static destination *destinations; /* by rank */
static secmpi_statistics at_stop;
static bool has_used_rdma, started_on_udp;

static uint64_t records_sent_to(int rank) {
  const secmpi_peer *peer = secmpi_engine.peers[rank];
  return peer && peer->endpoint ? peer->out.position : 0;
}

void secmpi_report_rank_note_ports(void) {
  started_on_udp = secmpi_host_uses_udp();
}

void secmpi_report_rank_start(void) {
  destinations = secmpi_alloc((size_t)secmpi_job.size, sizeof *destinations);
  for (int rank = 0; rank < secmpi_job.size; rank++)
    destinations[rank].records_at_start = records_sent_to(rank);
}

void secmpi_report_rank_stop(void) {
  at_stop = secmpi_stats;
  for (int rank = 0; rank < secmpi_job.size; rank++)
    if (records_sent_to(rank) != destinations[rank].records_at_start)
      destinations[rank].transport = secmpi_engine.peers[rank]->endpoint->transport->name;
}

void secmpi_report_rank_free(void) {
  free(destinations);
}

secmpi_report_totals secmpi_report_rank_totals(void) {
  has_used_rdma = has_used_rdma || secmpi_host_uses_rdma();
  return (secmpi_report_totals){.sealed = at_stop.sealed,
                                .unsealed = at_stop.unsealed,
                                .ranks = 1,
                                .launched = secmpi_launch_active(),
                                .by_rsh = secmpi_launch_by_clear_agent(),
                                .in_slurm = secmpi_slurm_job() != NULL,
                                .by_munge = secmpi_credential()->origin == SECMPI_KEY_FROM_MUNGE,
                                .on_rdma = has_used_rdma,
                                .on_udp = started_on_udp,
                                .internode = secmpi_settings.scope == SECMPI_SCOPE_INTERNODE,
                                .bypassing = secmpi_bypass_found()};
}

static bool went_by(int rank, const char *transport) {
  return destinations[rank].transport && strcmp(destinations[rank].transport, transport) == 0;
}

static void write_transport(FILE *out, const char *name, bool json) {
  secmpi_ranges ranks = {.out = out};
  int count = 0;
  if (json)
    fprintf(out, "\"%s\": ", name);
  for (int rank = 0; rank < secmpi_job.size; rank++) {
    count += went_by(rank, name);
    if (json && went_by(rank, name))
      secmpi_ranges_add(&ranks, rank);
  }
  if (json)
    secmpi_ranges_end(&ranks);
  else
    fprintf(out, "secmpi: rank %d:   peers through %s: %d\n", secmpi_job.rank, name, count);
}

static void write_transports(FILE *out, bool json) {
  const char *written[TRANSPORTS_MAX];
  size_t count = 0;
  for (int rank = 0; rank < secmpi_job.size && count < TRANSPORTS_MAX; rank++) {
    bool is_new = destinations[rank].transport != NULL;
    for (size_t i = 0; i < count; i++)
      is_new = is_new && !went_by(rank, written[i]);
    if (!is_new)
      continue;
    fputs(json && count ? ", " : "", out);
    written[count++] = destinations[rank].transport;
    write_transport(out, destinations[rank].transport, json);
  }
}

void secmpi_report_write_tally(FILE *out, const char *name, secmpi_tally tally) {
  fprintf(out, "\"%s\": {\"messages\": %" PRIu64 ", \"bytes\": %" PRIu64 "}", name, tally.messages,
          tally.bytes);
}

void secmpi_report_rank_json(FILE *out) {
  const secmpi_statistics *stats = &at_stop;
  fprintf(out, "%s\n    {\"rank\": %d, \"cipher\": \"%s\", \"workers\": %u,\n     ",
          secmpi_job.rank ? "," : "", secmpi_job.rank, secmpi_aead_name(SECMPI_EAGER_MAX),
          secmpi_pool_workers());
  secmpi_report_write_tally(out, "sealed", stats->sealed);
  fputs(",\n     ", out);
  secmpi_report_write_tally(out, "unsealed", stats->unsealed);
  fputs(",\n     ", out);
  secmpi_report_write_tally(out, "received", stats->received);
  fputs(",\n     \"transports\": {", out);
  write_transports(out, true);
  fputs("},\n     \"calls\": [", out);
  const char *comma = "";
  for (int call = 0; call < SECMPI_CALL_COUNT; call++) {
    if (!secmpi_call_counts[call])
      continue;
    fprintf(out, "%s\n       {\"name\": \"%s\", \"class\": \"%s\", \"count\": %" PRIu64 "}", comma,
            secmpi_call_rows[call].name, secmpi_call_rows[call].class_name,
            (uint64_t)secmpi_call_counts[call]);
    comma = ",";
  }
  fputs("],\n     \"bypasses\": [", out);
  secmpi_bypass_write_json(out);
  fputs("],\n     \"plans\": [", out);
  for (unsigned i = 0; i < stats->plan_count; i++) {
    fprintf(out, "%s\n       {\"chunk\": %u, \"threads\": %u, ", i ? "," : "",
            stats->plans[i].plan.chunk, stats->plans[i].plan.threads);
    secmpi_report_write_tally(out, "sealed", stats->plans[i].tally);
    fputc('}', out);
  }
  fputs("],\n     \"sites\": [", out);
  secmpi_sites_write_json(out, false);
  fputs("],\n     \"generic_sites\": [", out);
  secmpi_sites_write_json(out, true);
  fputs("]}", out);
}

void secmpi_report_rank_text(FILE *out) {
  const secmpi_statistics *stats = &at_stop;
  int rank = secmpi_job.rank;
  fprintf(out, "secmpi: rank %d: sealed %" PRIu64 " bytes in %" PRIu64 " messages, left ", rank,
          stats->sealed.bytes, stats->sealed.messages);
  /* A PMPI call is not measured. */
  if (secmpi_bypass_found())
    fputs("an unknown amount", out);
  else
    fprintf(out, "%" PRIu64 " bytes in %" PRIu64, stats->unsealed.bytes, stats->unsealed.messages);
  fprintf(out, " unsealed (%s cipher, %u workers)\n", secmpi_aead_name(SECMPI_EAGER_MAX),
          secmpi_pool_workers());
  write_transports(out, false);
  secmpi_bypass_write_text(out, rank);
  for (int call = 0; call < SECMPI_CALL_COUNT; call++)
    if (secmpi_call_counts[call])
      fprintf(out, "secmpi: rank %d:   %s (%s): %" PRIu64 " calls\n", rank,
              secmpi_call_rows[call].name, secmpi_call_rows[call].class_name,
              (uint64_t)secmpi_call_counts[call]);
  for (unsigned i = 0; i < stats->plan_count; i++)
    fprintf(out,
            "secmpi: rank %d:   chunks of %u bytes on %u threads: %" PRIu64 " bytes in %" PRIu64
            " messages\n",
            rank, stats->plans[i].plan.chunk, stats->plans[i].plan.threads,
            stats->plans[i].tally.bytes, stats->plans[i].tally.messages);
  secmpi_sites_write_text(out, rank);
}
