// Attacks each packet between two ranks in each way, and judges how the job ends.
//
//   hostile [STRIDE]     every STRIDE-th attack; TEST_SEED picks which
//   hostile unverified   passes only if some attack gets wrong data through
#include "job.h"
#include "mock_mpi.h"
#include "support/test.h"

static const struct move {
  const char *name;
  enum action action;
  int argument;
} moves[] = {
    // The fields of a record's head, of an announcement's body and of a hello.
    {"flip context or magic", FLIP, 0},
    {"flip tag or version", FLIP, 8},
    {"flip kind or scope", FLIP, 12},
    {"flip length", FLIP, 13},
    {"flip payload, amount or size", FLIP, 16},
    {"flip payload or rank", FLIP, 20},
    {"flip range or launcher id", FLIP, 24},
    {"flip chunk size", FLIP, 33},
    {"flip public key", FLIP, 60},
    {"flip last byte of the body", FLIP, -17},
    {"flip authentication tag", FLIP, -1},
    {"flip transport tag", FLIP_TAG, 1},
    {"claim to be unsealed", FLIP_TAG, 0x4000},
    {"cut a byte", TRUNCATE, 1},
    {"cut the authentication tag", TRUNCATE, 16},
    {"cut everything", TRUNCATE, 1 << 20},
    {"add a byte", EXTEND, 1},
    {"overflow the receive", EXTEND, 70000},
    {"drop", DROP, 0},
    {"duplicate", DUPLICATE, 0},
    {"reorder", REORDER, 0},
    {"swap contents with the next", SWAP, 0},
    {"repeat the one before", REPEAT, 1},
    {"repeat from the message before", REPEAT, 3},
    {"reflect", REFLECT, 0},
    {"use another rank's", MISDELIVER, 0},
    {"replay from an earlier job", REPLAY, 0},
    {"redirect", REDIRECT, 0},
    {"impersonate", IMPERSONATE, 0},
};

static int fates[WRONG_DATA + 1];

// These keep the packet from its receive, which may then wait for ever.
static bool withholds(const struct attack *attack) {
  enum action action = attack->action;
  return action == DROP || action == REORDER || action == SWAP || action == REDIRECT ||
         action == IMPERSONATE || (action == FLIP_TAG && attack->channel == CHUNKS);
}

// The packet that arrived `later` places after the attack's, or NULL.
static const struct packet *arrived(const struct attack *attack, const struct link *link,
                                    int later) {
  return link_find(link, attack->source, attack->destination, attack->channel,
                   attack->ordinal + later);
}

// Chunks and the handshake are matched by tag, so the order of two with different tags means
// nothing. And a copy does nothing if no receive ever takes it.
static bool harmless(const struct attack *attack, const struct link *link) {
  const struct packet *first = arrived(attack, link, 0), *second = arrived(attack, link, 1), *next;
  if (attack->action == REORDER)
    return attack->channel == CHUNKS && second && first->tag != second->tag;
  if (attack->action != DUPLICATE)
    return false;
  for (int later = 2; (next = arrived(attack, link, later)); later++)
    if (attack->channel == RECORDS || next->tag == first->tag)
      return false;
  return true;
}

static bool names_the_cause(const char *said) {
  return strstr(said, "secmpi: authentication failed") || strstr(said, "wire version") ||
         strstr(said, "secmpi: SECMPI_SCOPE differs");
}

static const char *objection(const struct verdict *verdict, const struct link *link) {
  switch (verdict->fate) {
  case WRONG_DATA:
    return "wrong data reached the program";
  case ABORTED:
    return names_the_cause(verdict->said) ? NULL : "the error does not name the cause";
  case STUCK:
    return withholds(&link->attack) ? NULL : "the job hangs";
  default:
    return !link->struck || harmless(&link->attack, link) ? NULL : "nobody noticed";
  }
}

static void try_attack(struct attack attack, const char *name, const struct link *earlier,
                       bool judge) {
  struct link *link = link_new();
  link->attack = attack;
  link->earlier = earlier;
  struct verdict verdict = job_run(link, job_traffic, NULL);
  const char *problem = objection(&verdict, link);
  if (problem && judge)
    FAIL("%s, on %s packet %d from rank %d: %s\n%s", name, attack.channel ? "chunk" : "record",
         attack.ordinal, attack.source, problem, verdict.said);
  fates[verdict.fate] += link->struck;
  link_free(link);
}

static void attack_all(const struct link *earlier, size_t stride, bool judge) {
  struct test_random random = test_random_start(0);
  size_t turn = test_random_below(&random, stride);
  for (int source = 0; source < 2; source++)
    for (enum channel channel = RECORDS; channel < CHANNELS; channel++)
      for (int ordinal = 0; ordinal < earlier->sent[source][!source][channel]; ordinal++)
        for (const struct move *move = moves; move < moves + TEST_LENGTH(moves); move++)
          if (turn++ % stride == 0 && (judge || !fates[WRONG_DATA]))
            try_attack(
                (struct attack){move->action, move->argument, source, !source, channel, ordinal},
                move->name, earlier, judge);
}

static struct link *run_unharmed(void (*program)(struct link *, int), uint64_t delay_seed) {
  struct link *link = link_new();
  link->delay_seed = delay_seed;
  struct verdict verdict = job_run(link, program, NULL);
  if (verdict.fate != FINISHED || *verdict.said)
    FAIL("a job that nobody attacked ended with %d:\n%s", verdict.fate, verdict.said);
  CHECK(!job_leaked(link));
  return link;
}

int main(int argc, char **argv) {
  bool unverified = argc > 1 && strcmp(argv[1], "unverified") == 0;
  size_t stride = argc > 1 && !unverified ? strtoul(argv[1], NULL, 10) : 1;
  mock_start();
  struct link *earlier = run_unharmed(job_traffic, 0);
  if (unverified) {
    attack_all(earlier, 1, false);
    CHECK(fates[WRONG_DATA] > 0);
  } else {
    for (uint64_t seed = 1; seed <= 10; seed++)
      link_free(run_unharmed(job_traffic, seed));
    link_free(run_unharmed(job_stalled_source, 0));
    attack_all(earlier, stride, true);
    CHECK(fates[ABORTED] > 0 && fates[STUCK] > 0);
  }
  printf("attacks that ended in an error: %d, in waiting: %d, without effect: %d, in wrong data: "
         "%d\n",
         fates[ABORTED], fates[STUCK], fates[FINISHED], fates[WRONG_DATA]);
  link_free(earlier);
  mock_stop();
  return 0;
}
