// The report's verdict claims a thing only if it held on every rank.
#include "../support/unit.h"
#include "api/report/verdict.h"

#include <string.h>

enum standing { UNLISTED, PROTECTED, EXPOSED };

static enum standing standing(const secmpi_verdict *verdict, const char *subject) {
  enum standing found = UNLISTED;
  for (size_t i = 0; i < verdict->count; i++) {
    if (strcmp(verdict->findings[i].subject, subject) != 0)
      continue;
    assert_int_equal(found, UNLISTED);
    found = verdict->findings[i].is_protected ? PROTECTED : EXPOSED;
  }
  return found;
}

static void check(const secmpi_report_totals *job, bool finished) {
  secmpi_verdict verdict = secmpi_verdict_of(job, finished);
  bool launched = job->launched == 2, tunnelled = launched && !job->on_rdma && !job->on_udp;
  enum standing between = tunnelled ? PROTECTED : EXPOSED;
#define EXPECT(subject, expected) assert_int_equal(standing(&verdict, subject), expected)
  EXPECT("payload_between_hosts", PROTECTED);
  EXPECT("payload_inside_hosts", job->internode ? EXPOSED : PROTECTED);
  EXPECT("launcher_streams", launched ? PROTECTED : EXPOSED);
  EXPECT("agent", job->by_rsh ? EXPOSED : UNLISTED);
  EXPECT("slurm", job->in_slurm ? EXPOSED : UNLISTED);
  EXPECT("mpi_headers", between);
  EXPECT("rdma_headers", job->on_rdma ? EXPOSED : UNLISTED);
  EXPECT("pmpi_between_hosts", job->bypassing ? between : UNLISTED);
  EXPECT("pmpi_inside_hosts", job->bypassing ? EXPOSED : UNLISTED);
  EXPECT("unrecorded", finished ? UNLISTED : EXPOSED);
  EXPECT("file_systems", EXPOSED);
  EXPECT("own_connections", EXPOSED);
  for (size_t i = 0; i < verdict.count; i++)
    if ((job->in_slurm || job->by_rsh) && verdict.findings[i].is_protected)
      assert_null(strstr(verdict.findings[i].text, "environment"));
  if (!tunnelled)
    assert_null(strstr(verdict.summary, "MPI's TCP between hosts"));
  bool sealed = finished && !job->bypassing && !job->internode;
  assert_int_equal(strncmp(verdict.summary, "All ", 4) == 0, sealed);
  if (sealed && launched) {
    assert_true(!job->on_rdma || strstr(verdict.summary, "RDMA"));
    assert_true(!job->on_udp || strstr(verdict.summary, "UDP"));
    assert_true(!job->by_rsh || strstr(verdict.summary, "daemons"));
  }
}

UNIT_TEST(every_mix_of_two_ranks) {
  for (unsigned launched = 0; launched <= 2; launched++) {
    for (unsigned bits = 0; bits < 128; bits++) {
      secmpi_report_totals job = {.ranks = 2,
                                  .launched = launched,
                                  .by_rsh = bits >> 4 & 1,
                                  .in_slurm = bits & 1,
                                  .on_rdma = bits >> 1 & 1,
                                  .on_udp = bits >> 6 & 1,
                                  .internode = bits & 4 ? 2 : 0,
                                  .unsealed.messages = bits & 4,
                                  .bypassing = bits >> 3 & 1};
      check(&job, bits & 32);
    }
  }
}

UNIT_TEST(a_job_that_never_started_claims_nothing) {
  secmpi_report_totals none = {0};
  assert_int_equal(secmpi_verdict_of(&none, false).count, 0);
  assert_false(secmpi_verdict_all_sealed(&none, false));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_mix_of_two_ranks),
                                     cmocka_unit_test(a_job_that_never_started_claims_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
