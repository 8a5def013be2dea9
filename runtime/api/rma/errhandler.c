/* Error handlers of windows. The handles are native, but the MPI library counts a reference only
 * for objects of its own, so those of windows and of MPI_Win_get_errhandler are counted here. */
#include "api/calls.h"
#include "api/rma/win.h"
#include "base/memory.h"
#include "job/fatal.h"

#include <stdlib.h>

typedef struct {
  secmpi_callback *function; /* NULL for a predefined handler */
  secmpi_language language;
  long references; /* of a handler that the program made, the last is the library's */
} handler;

typedef void fortran_function(MPI_Fint *win, MPI_Fint *error);

static secmpi_map handlers;

static handler *find(MPI_Errhandler errhandler) {
  return secmpi_map_get(&handlers, (uintptr_t)errhandler);
}

static bool is_predefined(MPI_Errhandler errhandler) {
  return errhandler == MPI_ERRORS_RETURN || secmpi_handler_is_fatal(errhandler);
}

static handler *hold(MPI_Errhandler errhandler) {
  handler *entry = find(errhandler);
  if (!entry)
    secmpi_map_put(&handlers, (uintptr_t)errhandler, entry = secmpi_alloc(1, sizeof *entry));
  entry->references++;
  return entry;
}

/* False if no reference to it is counted here. */
static bool release(MPI_Errhandler errhandler) {
  handler *entry = find(errhandler);
  if (!entry || --entry->references)
    return entry;
  secmpi_map_remove(&handlers, (uintptr_t)errhandler);
  if (entry->function)
    SECMPI_NATIVE(PMPI_Errhandler_free(&errhandler));
  free(entry);
  return true;
}

void secmpi_win_drop_errhandler(secmpi_win *win) {
  if (!is_predefined(win->errhandler))
    release(win->errhandler);
}

int secmpi_api_Errhandler_free(MPI_Errhandler *errhandler) {
  secmpi_lock();
  bool ours = errhandler && release(*errhandler);
  secmpi_unlock();
  if (!ours)
    return PMPI_Errhandler_free(errhandler);
  *errhandler = MPI_ERRHANDLER_NULL;
  return MPI_SUCCESS;
}

/* The library never calls `function`, for it has no window. */
int secmpi_win_create_errhandler(secmpi_language language, secmpi_callback *function,
                                 MPI_Errhandler *errhandler) {
  SECMPI_CHECK(PMPI_Win_create_errhandler((MPI_Win_errhandler_function *)function, errhandler));
  secmpi_lock();
  handler *entry = hold(*errhandler);
  entry->function = function;
  entry->language = language;
  secmpi_unlock();
  return MPI_SUCCESS;
}

int secmpi_api_Win_create_errhandler(MPI_Win_errhandler_function *function,
                                     MPI_Errhandler *errhandler) {
  return secmpi_win_create_errhandler(SECMPI_FROM_C, (secmpi_callback *)function, errhandler);
}

static int set_errhandler(secmpi_win *win, MPI_Errhandler errhandler) {
  if (!is_predefined(errhandler)) {
    if (!find(errhandler))
      return MPI_ERR_ARG;
    hold(errhandler);
  }
  secmpi_win_drop_errhandler(win);
  win->errhandler = errhandler;
  win->window.comm->errors_return = !secmpi_handler_is_fatal(errhandler);
  return MPI_SUCCESS;
}

int secmpi_api_Win_set_errhandler(MPI_Win win, MPI_Errhandler errhandler) {
  SECMPI_WIN_CALL(win, set_errhandler(self, errhandler));
}

static int get_errhandler(const secmpi_win *win, MPI_Errhandler *errhandler) {
  if (!errhandler)
    return MPI_ERR_ARG;
  hold(*errhandler = win->errhandler);
  return MPI_SUCCESS;
}

int secmpi_api_Win_get_errhandler(MPI_Win win, MPI_Errhandler *errhandler) {
  SECMPI_WIN_CALL(win, get_errhandler(self, errhandler));
}

/* Drops the lock. */
__attribute__((cold)) static void invoke(const secmpi_win *win, int error, const char *body) {
  MPI_Win handle = win->handle;
  bool fatal = secmpi_handler_is_fatal(win->errhandler);
  handler called = is_predefined(win->errhandler) ? (handler){0} : *find(win->errhandler);
  secmpi_unlock();
  if (fatal)
    secmpi_job_end(MPI_COMM_NULL, error, body);
  if (called.language == SECMPI_FROM_FORTRAN)
    ((fortran_function *)called.function)(&(MPI_Fint){SECMPI_HANDLE_TO_INT(handle)}, &error);
  else if (called.function)
    ((MPI_Win_errhandler_function *)called.function)(&handle, &error, body, NULL);
}

int secmpi_win_leave(secmpi_win *win, int error, const char *body) {
  if (SECMPI_UNLIKELY(!win))
    return secmpi_api_leave(MPI_COMM_WORLD, MPI_ERR_WIN, body);
  if (SECMPI_LIKELY(error == MPI_SUCCESS))
    secmpi_unlock();
  else
    invoke(win, error, body);
  return error;
}

int secmpi_api_Win_call_errhandler(MPI_Win win, int errorcode) {
  secmpi_win *self = secmpi_win_enter(win);
  if (!self)
    return secmpi_win_leave(NULL, MPI_ERR_WIN, __func__);
  invoke(self, errorcode, __func__);
  return MPI_SUCCESS;
}
