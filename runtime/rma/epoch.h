/* Synchronisation. Each function returns an MPI error class: its own, or one that a target sent
 * back since the last of them. All but the first may wait. */
#ifndef SECMPI_RMA_EPOCH_H
#define SECMPI_RMA_EPOCH_H

#include "rma/window.h"

enum { SECMPI_EVERY_RANK = -1 };

/* Before an access: fails unless an epoch is open on that target. */
int secmpi_epoch_enter(secmpi_window *window, secmpi_channel *channel);

int secmpi_epoch_fence(secmpi_window *window, int assertion);

int secmpi_epoch_post(secmpi_window *window, const secmpi_members *origins);
int secmpi_epoch_start(secmpi_window *window, const secmpi_members *targets);
int secmpi_epoch_complete(secmpi_window *window);
int secmpi_epoch_wait(secmpi_window *window);
int secmpi_epoch_test(secmpi_window *window, int *ended);

int secmpi_epoch_lock(secmpi_window *window, int rank, secmpi_lock_kind kind);
int secmpi_epoch_unlock(secmpi_window *window, int rank);
int secmpi_epoch_lock_all(secmpi_window *window, secmpi_lock_kind kind);
int secmpi_epoch_unlock_all(secmpi_window *window);

/* `rank` may be SECMPI_EVERY_RANK. Unless `remote`, it waits only until buffers are free again. */
int secmpi_epoch_flush(secmpi_window *window, int rank, bool remote);

int secmpi_epoch_sync(secmpi_window *window);

/* Before the window is freed: gives up any locks, and fails if an active epoch is still open. */
int secmpi_epoch_close(secmpi_window *window);

#endif
