#include "api/report/verdict.h"

static void grant(secmpi_verdict *verdict, const char *subject, const char *text) {
  verdict->findings[verdict->count++] = (secmpi_finding){true, subject, text};
}

static void deny(secmpi_verdict *verdict, const char *subject, const char *text) {
  verdict->findings[verdict->count++] = (secmpi_finding){false, subject, text};
}

static bool all_launched(const secmpi_report_totals *totals) {
  return totals->launched == totals->ranks;
}

/* Whether all that the MPI library itself sent between hosts was inside TLS. */
static bool all_tunnelled(const secmpi_report_totals *totals) {
  return all_launched(totals) && !totals->on_rdma && !totals->on_udp;
}

static void judge_payload(secmpi_verdict *verdict, const secmpi_report_totals *totals) {
  grant(verdict, "payload_between_hosts", "data that went through secmpi between hosts");
  if (totals->internode || totals->unsealed.messages)
    deny(verdict, "payload_inside_hosts",
         "messages through a host's shared memory, as SECMPI_SCOPE is internode");
  else
    grant(verdict, "payload_inside_hosts", "messages that went through secmpi inside a host");
}

static void judge_launcher(secmpi_verdict *verdict, const secmpi_report_totals *totals) {
  if (!all_launched(totals))
    deny(verdict, "launcher_streams",
         "stdin, stdout, stderr, arguments and environment, as `secmpi launch` did not start "
         "every rank");
  else if (totals->in_slurm || totals->by_rsh)
    grant(verdict, "launcher_streams",
          "stdin, stdout, stderr and arguments, between the launcher and its ranks (TLS)");
  else
    grant(verdict, "launcher_streams",
          "stdin, stdout, stderr, arguments and environment, between the launcher and its ranks "
          "(TLS)");
  if (totals->by_rsh)
    deny(verdict, "agent",
         "what rsh or its kin carried: the command that started a daemon, perhaps the environment, "
         "and that daemon's own messages");
  if (totals->in_slurm)
    deny(verdict, "slurm",
         "what Slurm itself carries: the job script, the environment, and the arguments and "
         "streams of srun");
}

static void judge_headers(secmpi_verdict *verdict, const secmpi_report_totals *totals) {
  if (all_tunnelled(totals))
    grant(verdict, "mpi_headers", "MPI's own headers and bookkeeping over TCP between hosts (TLS)");
  else if (all_launched(totals))
    deny(verdict, "mpi_headers", "MPI's own headers and bookkeeping, except those over TCP");
  else
    deny(verdict, "mpi_headers",
         "MPI's own headers and bookkeeping, as `secmpi launch` did not start every rank");
  if (totals->on_rdma)
    deny(verdict, "rdma_headers",
         "headers on the RDMA fabric, which are neither encrypted nor authenticated");
}

static void judge_bypasses(secmpi_verdict *verdict, const secmpi_report_totals *totals,
                           bool finished) {
  if (totals->bypassing && all_tunnelled(totals)) {
    grant(verdict, "pmpi_between_hosts", "direct PMPI calls over TCP between hosts (TLS)");
    deny(verdict, "pmpi_inside_hosts", "direct PMPI calls inside a host");
  } else if (totals->bypassing) {
    deny(verdict, "pmpi_between_hosts", "direct PMPI calls between hosts");
    deny(verdict, "pmpi_inside_hosts", "direct PMPI calls inside a host");
  }
  if (!finished)
    deny(verdict, "unrecorded",
         "any direct PMPI call after MPI_Init, which only "
         "MPI_Finalize would have recorded");
}

static const char *summarise(const secmpi_report_totals *totals, bool finished) {
  if (!finished)
    return "The job has not finished: it is running, or it was ended. This is how it started.";
  if (!secmpi_verdict_all_sealed(totals, finished))
    return "Some MPI data was not sealed by secmpi, or may not have been.";
  if (!all_launched(totals))
    return "All MPI messages were sealed. The launcher's traffic and MPI's headers were not.";
  if (totals->by_rsh && !all_tunnelled(totals))
    return "All MPI messages were sealed. Any headers that MPI sent over RDMA or UDP, and the "
           "commands that started the daemons, were not.";
  if (totals->by_rsh)
    return "All MPI messages were sealed, and the launcher's and MPI's TCP between hosts was "
           "encrypted. The commands that started the daemons were not.";
  if (!all_tunnelled(totals))
    return "All MPI messages were sealed, and the launcher's traffic was encrypted. Any headers "
           "that MPI sent over RDMA or UDP were not.";
  return "All MPI messages were sealed, and the launcher's and MPI's TCP between hosts was "
         "encrypted.";
}

secmpi_verdict secmpi_verdict_of(const secmpi_report_totals *totals, bool finished) {
  if (!totals->ranks)
    return (secmpi_verdict){.summary = "The job has not got through MPI_Init."};
  secmpi_verdict verdict = {.summary = summarise(totals, finished)};
  judge_payload(&verdict, totals);
  judge_launcher(&verdict, totals);
  judge_headers(&verdict, totals);
  judge_bypasses(&verdict, totals, finished);
  deny(&verdict, "file_systems", "what goes to and from file systems");
  deny(&verdict, "own_connections", "the program's own connections, NCCL's among them");
  deny(&verdict, "metadata", "the sizes, timing and peers of messages");
  return verdict;
}
