/* The budget has three parts. Every peer starts with an equal allowance from the first. Peers that
 * are busy, or run out, have theirs raised from the second, which is recalled from the others when
 * it is used up. What remains takes in messages whose senders ran out, so that a send needs its
 * receive only once the whole budget is spent or promised.
 *
 * It does not count the rounding of scratch storage, which can add a quarter, the filings of
 * match.c, or announcements that hold no data. */
#include "engine/credit.h"

#include "engine/outbox.h"

enum { BUDGET = 64 << 20, SHARED_OUT = 16 << 20, RAISES_MAX = 32 << 20 };

/* What a rank sends to itself is apart, so that no peer can make it wait for its own receive. */
enum { OWN_BUDGET = 48 << 20 };

/* Less is not worth two records. */
enum { RECALL_MIN = 4096 };

/* In a very large job, each peer that talks can still send one small message at once. */
enum { ALLOWANCE_MIN = 4096 };

/* A busy peer grows to this, so that few records are needed to give its credit back. */
enum { BUSY_ALLOWANCE = 2 * SECMPI_CREDIT_BATCH };

_Static_assert((int)BUDGET <= (int)SECMPI_CREDIT_MAX, "one record can carry any amount");

static uint64_t first_allowance(void) {
  return (uint64_t)SECMPI_MAX(SHARED_OUT / SECMPI_MAX(secmpi_job.size - 1, 1), (int)ALLOWANCE_MIN);
}

void secmpi_credit_start(secmpi_credit *credit) {
  uint64_t first = first_allowance();
  *credit = (secmpi_credit){.balance = (int64_t)first, .allowance = first, .unspent = first};
  secmpi_list_init(&credit->borrower);
}

static uint64_t unused(void) {
  return BUDGET - SHARED_OUT - secmpi_engine.raised - secmpi_engine.held;
}

static void send_amount(secmpi_peer *peer, secmpi_record_kind kind, uint64_t amount) {
  secmpi_outbox_reply(peer, &(secmpi_record){.kind = kind, .amount = amount}, NULL);
}

/* Gives what is owed, and as much of the raise as the budget has. */
static void give(secmpi_peer *peer, uint64_t raise) {
  secmpi_credit *credit = &peer->credit;
  uint64_t room = SECMPI_MIN(unused(), RAISES_MAX - secmpi_engine.raised);
  raise = SECMPI_MIN(raise, room);
  if (raise && !credit->recalled)
    secmpi_list_set_member(&secmpi_engine.borrowers, &credit->borrower, true);
  secmpi_engine.raised += raise;
  credit->allowance += raise;
  uint64_t amount = credit->owed + raise;
  credit->unspent += amount;
  credit->owed = 0;
  if (amount)
    send_amount(peer, SECMPI_RECORD_CREDIT, amount);
}

void secmpi_credit_return_owed(secmpi_peer *peer) {
  uint64_t allowance = peer->credit.allowance;
  if (!secmpi_engine.quiet)
    give(peer, allowance < BUSY_ALLOWANCE ? SECMPI_MIN(allowance, BUSY_ALLOWANCE - allowance) : 0);
}

static uint64_t raise_of(const secmpi_credit *credit) {
  return credit->allowance - first_allowance();
}

static void lower(secmpi_credit *credit, uint64_t amount) {
  credit->allowance -= amount;
  secmpi_engine.raised -= amount;
}

/* Asks the next borrower for half of what it has not spent. One that is computing answers late, and
 * is not asked meanwhile. */
static void recall(void) {
  if (secmpi_list_empty(&secmpi_engine.borrowers))
    return;
  secmpi_peer *peer =
      SECMPI_CONTAINER_OF(secmpi_engine.borrowers.next, secmpi_peer, credit.borrower);
  secmpi_credit *credit = &peer->credit;
  uint64_t withheld = SECMPI_MIN(raise_of(credit), credit->owed);
  credit->owed -= withheld;
  lower(credit, withheld);
  uint64_t amount = SECMPI_MIN(raise_of(credit), credit->unspent / 2);
  credit->recalled = amount >= RECALL_MIN;
  secmpi_list_unlink(&credit->borrower);
  if (credit->recalled)
    send_amount(peer, SECMPI_RECORD_RECALL, amount);
  else if (raise_of(credit))
    secmpi_list_append(&secmpi_engine.borrowers, &credit->borrower);
}

bool secmpi_credit_hold(uint64_t bytes, bool own) {
  if (bytes <= (own ? OWN_BUDGET - secmpi_engine.held_own : unused())) {
    *(own ? &secmpi_engine.held_own : &secmpi_engine.held) += bytes;
    return true;
  }
  if (!own)
    recall();
  return false;
}

void secmpi_credit_release(uint64_t bytes, bool own) {
  *(own ? &secmpi_engine.held_own : &secmpi_engine.held) -= bytes;
}

void secmpi_credit_note_short(secmpi_peer *peer, uint64_t length) {
  secmpi_credit *credit = &peer->credit;
  uint64_t cost = secmpi_credit_cost(length);
  /* Enough may be on its way already. */
  if (secmpi_engine.quiet || credit->unspent >= cost)
    return;
  give(peer, SECMPI_MAX(credit->allowance, 2 * cost));
  if (credit->unspent < cost)
    recall();
}

static void take_repayment(secmpi_peer *peer, uint64_t amount) {
  secmpi_credit *credit = &peer->credit;
  if (!credit->recalled || amount > raise_of(credit) || amount > credit->unspent)
    secmpi_job_forged(peer->rank, "reply");
  credit->recalled = false;
  credit->unspent -= amount;
  lower(credit, amount);
  secmpi_list_set_member(&secmpi_engine.borrowers, &credit->borrower, raise_of(credit));
}

void secmpi_credit_deliver(secmpi_peer *peer, const secmpi_record *record) {
  secmpi_credit *credit = &peer->credit;
  if (record->kind == SECMPI_RECORD_CREDIT) {
    credit->balance += (int64_t)record->amount;
  } else if (record->kind == SECMPI_RECORD_REPAY) {
    take_repayment(peer, record->amount);
  } else if (!secmpi_engine.quiet) {
    uint64_t amount = SECMPI_MIN(record->amount, (uint64_t)credit->balance);
    credit->balance -= (int64_t)amount;
    send_amount(peer, SECMPI_RECORD_REPAY, amount);
  }
}
