/* What the runtime keeps about the call sites that the plugin specialised. Nothing here needs the
 * engine lock. */
#ifndef SECMPI_API_SITE_H
#define SECMPI_API_SITE_H

#include "api/entry.h"
#include "p2p/compiled.h"
#include "secmpi/site.h"

/* A copy that outlives the library that holds the site. Sites that inlining duplicated share one.
 */
typedef struct secmpi_site_state {
  struct secmpi_site_state *next; /* in the order of first use */
  secmpi_call call;
  secmpi_site_facts facts;
  _Atomic uint64_t calls, bytes; /* zero unless a report is wanted */
  _Atomic uint64_t small_calls;  /* those that a `small` entry served itself */
  secmpi_compiled_plans plans;
  char file[];
} secmpi_site_state;

const secmpi_site_state *secmpi_site_first(void);

/* False if a `sized` entry has nothing to add to the generic call. */
static inline bool secmpi_site_has_work(const secmpi_site *site) {
  return secmpi_settings.report || site->facts.plans[SECMPI_SITE_BETWEEN_HOSTS].chunk;
}

/* Counts the call and makes the site's plans current. Pass the result to secmpi_site_leave. */
secmpi_compiled_plans *secmpi_site_enter(secmpi_site *site, secmpi_call call, int64_t count);

static inline void secmpi_site_leave(secmpi_compiled_plans *outer) {
  secmpi_compiled_current = outer;
}

/* For the report: counts a call that a `small` entry serves itself. */
void secmpi_site_count_small(secmpi_site *site, secmpi_call call, int count) __attribute__((cold));

#endif
