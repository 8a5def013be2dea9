// Synchronisation, ordering, atomicity and progress.
#include "windows.h"

#include <pthread.h>
#include <sched.h>

enum { LARGE = 300000, ROUNDS = 40 };

static int fetch(const struct window *w, int rank, int slot, int value, MPI_Op op) {
  int old;
  CHECK_MPI(MPI_Fetch_and_op(&value, &old, MPI_INT, rank, w->starts[rank] + slot * 4L, op, w->win));
  CHECK_MPI(MPI_Win_flush(rank, w->win));
  return old;
}

static void put(const struct window *w, int rank, const int *values, int count) {
  CHECK_MPI(MPI_Put(values, count, MPI_INT, rank, w->starts[rank], count, MPI_INT, w->win));
}

static void get(const struct window *w, int rank, int *values, int count) {
  CHECK_MPI(MPI_Get(values, count, MPI_INT, rank, w->starts[rank], count, MPI_INT, w->win));
}

static void add(const struct window *w, int rank, const int *values, int count, MPI_Op op) {
  CHECK_MPI(
      MPI_Accumulate(values, count, MPI_INT, rank, w->starts[rank], count, MPI_INT, op, w->win));
}

static int *filled(int count, int value) {
  int *values = test_alloc((size_t)count * sizeof *values);
  for (int i = 0; i < count; i++)
    values[i] = value;
  return values;
}

static void check_all(const int *values, int count, int value) {
  for (int i = 0; i < count; i++)
    CHECK_EQ(values[i], value);
}

WINDOW_CASE(post_and_start, LARGE * sizeof(int)) {
  MPI_Group origins = group_of(w, 1, &w->previous), targets = group_of(w, 1, &w->next);
  for (int round = 1; round <= 6; round++) {
    int count = round % 2 ? LARGE : 1, ended = 0, *values = filled(count, round + w->rank);
    CHECK_MPI(MPI_Win_post(origins, 0, w->win));
    CHECK_MPI(MPI_Win_start(targets, 0, w->win));
    put(w, w->next, values, count);
    CHECK_MPI(MPI_Win_complete(w->win));
    free(values);
    while (round % 3 && !ended)
      CHECK_MPI(MPI_Win_test(w->win, &ended));
    if (!ended)
      CHECK_MPI(MPI_Win_wait(w->win));
    check_all(w->base, count, round + w->previous);
  }
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);
}

// Rank 1 keeps making progress before it posts, and nothing may reach its memory meanwhile.
WINDOW_CASE(nothing_arrives_before_post, sizeof(int)) {
  if (w->rank > 1)
    return;
  MPI_Group other = group_of(w, 1, (int[]){!w->rank});
  int value = 5, flag;
  MPI_Sendrecv(NULL, 0, MPI_INT, !w->rank, 0, NULL, 0, MPI_INT, !w->rank, 0, w->comm,
               MPI_STATUS_IGNORE);
  if (w->rank == 0) {
    MPI_Win_start(other, 0, w->win);
    put(w, 1, &value, 1);
    MPI_Win_complete(w->win);
  } else {
    for (double end = MPI_Wtime() + 0.03; MPI_Wtime() < end;)
      MPI_Iprobe(0, 1, w->comm, &flag, MPI_STATUS_IGNORE);
    check_all(w->base, 1, 0);
    MPI_Win_post(other, 0, w->win);
    MPI_Win_wait(w->win);
    check_all(w->base, 1, value);
  }
  MPI_Group_free(&other);
}

// Writers count up without atomics, and readers must never see half of a write.
WINDOW_CASE(locks_exclude, LARGE * sizeof(int)) {
  int *values = filled(LARGE, 0), writes = 0;
  for (int round = 0; round < 8; round++) {
    bool writer = (round + w->rank) % 3, all = !writer && round % 2;
    CHECK_MPI(all ? MPI_Win_lock_all(0, w->win)
                  : MPI_Win_lock(writer ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, w->win));
    get(w, 0, values, LARGE);
    CHECK_MPI(MPI_Win_flush(0, w->win));
    check_all(values, LARGE, values[0]);
    for (int i = 0; i < LARGE; i++)
      values[i]++;
    if (writer)
      put(w, 0, values, LARGE);
    writes += writer;
    CHECK_MPI(all ? MPI_Win_unlock_all(w->win) : MPI_Win_unlock(0, w->win));
  }
  MPI_Allreduce(MPI_IN_PLACE, &writes, 1, MPI_INT, MPI_SUM, w->comm);
  if (w->rank == 0)
    check_all(w->base, LARGE, writes);
  free(values);
}

WINDOW_CASE(shared_locks_are_shared, sizeof(int)) {
  CHECK_MPI(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win));
  fetch(w, 0, 0, 1, MPI_SUM);
  MPI_Barrier(w->comm);
  CHECK_EQ(fetch(w, 0, 0, 0, MPI_NO_OP), w->size);
  CHECK_MPI(MPI_Win_unlock(0, w->win));
}

// Tickets from MPI_Fetch_and_op, and a counter under a lock made of MPI_Compare_and_swap.
WINDOW_CASE(atomics, 3 * sizeof(int)) {
  enum { TICKET, MUTEX, COUNTER };
  int sum = 0, total = ROUNDS * w->size, mine = 1 + w->rank, unlocked = 0;
  MPI_Win_lock_all(0, w->win);
  for (int round = 0; round < ROUNDS; round++) {
    sum += fetch(w, 0, TICKET, 1, MPI_SUM);
    for (int owner = 1; owner; MPI_Win_flush(0, w->win))
      CHECK_MPI(MPI_Compare_and_swap(&mine, &unlocked, &owner, MPI_INT, 0,
                                     w->starts[0] + MUTEX * 4L, w->win));
    fetch(w, 0, COUNTER, fetch(w, 0, COUNTER, 0, MPI_NO_OP) + 1, MPI_REPLACE);
    CHECK_EQ(fetch(w, 0, MUTEX, 0, MPI_REPLACE), mine);
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, w->comm);
  CHECK_EQ(sum, total * (total - 1) / 2);
  CHECK_EQ(fetch(w, 0, COUNTER, 0, MPI_NO_OP), total);
  MPI_Win_unlock_all(w->win);
}

// Small calls travel differently from large ones, and must not overtake them.
WINDOW_CASE(accumulates_keep_their_order, LARGE * sizeof(int)) {
  int *threes = filled(LARGE, 3), *seen = filled(LARGE, 0), five = 5;
  MPI_Win_lock(MPI_LOCK_SHARED, w->next, MPI_MODE_NOCHECK, w->win);
  add(w, w->next, threes, LARGE, MPI_REPLACE);
  add(w, w->next, &five, 1, MPI_PROD);
  MPI_Get_accumulate(threes, LARGE, MPI_INT, seen, LARGE, MPI_INT, w->next, w->starts[w->next],
                     LARGE, MPI_INT, MPI_SUM, w->win);
  CHECK_EQ(fetch(w, w->next, 0, 0, MPI_NO_OP), 18);
  MPI_Win_unlock(w->next, w->win);
  CHECK_EQ(seen[0], 15);
  check_all(seen + 1, LARGE - 1, 3);
  free(threes);
  free(seen);
}

WINDOW_CASE(everyone_accumulates_at_once, LARGE * sizeof(int)) {
  enum { SMALL_CALLS = 30000 };
  int *ones = filled(LARGE, 1);
  MPI_Win_fence(0, w->win);
  for (int rank = 0; rank < w->size; rank++)
    add(w, rank, ones, LARGE, MPI_SUM);
  for (int call = 0; call < SMALL_CALLS; call++)
    add(w, w->next, ones, 1, MPI_SUM);
  MPI_Win_fence(0, w->win);
  check_all(w->base, 1, w->size + SMALL_CALLS);
  check_all((int *)w->base + 1, LARGE - 1, w->size);
  free(ones);
}

enum { SYNC, FLUSH, FLUSH_ALL, FLUSH_LOCAL, FETCH, REQUEST, RELOCK, POLLS };

static void poll_self(const struct window *w, int how) {
  int value;
  MPI_Request request;
  if (how == SYNC) {
    MPI_Win_sync(w->win);
  } else if (how == FLUSH) {
    MPI_Win_flush(0, w->win);
  } else if (how == FLUSH_ALL) {
    MPI_Win_flush_all(w->win);
  } else if (how == FLUSH_LOCAL) {
    MPI_Win_flush_local_all(w->win);
  } else if (how == FETCH) {
    fetch(w, 0, 0, 0, MPI_NO_OP);
  } else if (how == REQUEST) {
    MPI_Rget(&value, 1, MPI_INT, 0, w->starts[0], 1, MPI_INT, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    MPI_Win_unlock(0, w->win);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
  }
}

WINDOW_CASE(a_polling_target_serves, sizeof(int)) {
  for (int how = 0; how < POLLS && w->rank < 2; how++) {
    int value = how + 1;
    if (w->rank == 0) {
      MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
      MPI_Send(NULL, 0, MPI_INT, 1, 0, w->comm);
      while (*(volatile int *)w->base != value)
        poll_self(w, how);
    } else {
      MPI_Recv(NULL, 0, MPI_INT, 0, 0, w->comm, MPI_STATUS_IGNORE);
      MPI_Win_lock(how == RELOCK ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, w->win);
      add(w, 0, &value, 1, MPI_REPLACE);
    }
    MPI_Win_unlock(0, w->win);
  }
}

static void shared_memory_needs_no_calls(void) {
  struct window w = window_open(SHARED, 2 * sizeof(int));
  MPI_Aint size;
  int unit, *first, *next, value = 1;
  CHECK_MPI(MPI_Win_shared_query(w.win, MPI_PROC_NULL, &size, &unit, (void *)&first));
  CHECK_MPI(MPI_Win_shared_query(w.win, w.next, &size, &unit, (void *)&next));
  CHECK(size == 2 * sizeof(int) && unit == 1 && next == first + 2L * w.next);
  CHECK(w.base == first + 2L * w.rank);
  next[1] = 40 + w.rank;
  MPI_Win_fence(0, w.win);
  CHECK_EQ(((int *)w.base)[1], 40 + w.previous);
  if (w.rank == 0) {
    while (*(volatile int *)w.base != w.size - 1)
      sched_yield();
  } else {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
    add(&w, 0, &value, 1, MPI_SUM);
    MPI_Win_unlock(0, w.win);
  }
  window_close(&w);
}

static void *count_in_thread(void *window) {
  const struct window *w = window;
  int *ones = filled(LARGE / 10, 1);
  for (int round = 0; round < ROUNDS / 4; round++) {
    add(w, round % w->size, ones, LARGE / 10, MPI_SUM);
    CHECK(fetch(w, round % w->size, 0, 0, MPI_NO_OP) > 0);
    CHECK_MPI(MPI_Win_flush_all(w->win));
  }
  free(ones);
  return NULL;
}

WINDOW_CASE(threads_share_an_epoch, LARGE / 10 * sizeof(int)) {
  pthread_t threads[3];
  MPI_Win_lock_all(0, w->win);
  for (int i = 0; i < 3; i++)
    CHECK_EQ(pthread_create(&threads[i], NULL, count_in_thread, (void *)w), 0);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
  MPI_Win_unlock_all(w->win);
  MPI_Barrier(w->comm);
  check_all(w->base, LARGE / 10, 3 * w->size * ((ROUNDS / 4 + w->size - 1 - w->rank) / w->size));
}

static const struct test_case cases[] = {
    TEST_CASE(post_and_start),
    TEST_CASE_ON(2, nothing_arrives_before_post),
    TEST_CASE(locks_exclude),
    TEST_CASE(shared_locks_are_shared),
    TEST_CASE(atomics),
    TEST_CASE(accumulates_keep_their_order),
    TEST_CASE(everyone_accumulates_at_once),
    TEST_CASE_ON(2, a_polling_target_serves),
    TEST_CASE(shared_memory_needs_no_calls),
    TEST_CASE(threads_share_an_epoch),
};

int main(int argc, char **argv) {
  return TEST_MAIN(argc, argv, MPI_THREAD_MULTIPLE, cases);
}
