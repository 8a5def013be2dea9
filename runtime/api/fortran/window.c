/* Window attributes and callbacks. Windows are the runtime's objects, so the MPI library cannot
 * make these translations as it does for communicators. */
#include "api/calls.h"
#include "api/entries.h"
#include "api/fortran/convert.h"
#include "base/map.h"
#include "base/memory.h"
#include "job/job.h"

#include <stdlib.h>

/* MPICH numbers each predefined key one higher in Fortran than in C. */
#ifdef OPEN_MPI
enum { PREDEFINED_KEY_SHIFT = 0 };
#else
enum { PREDEFINED_KEY_SHIFT = 1 };
#endif

/* For a predefined key, C gets the address of the number that Fortran gets. */
int secmpi_fortran_Win_get_attr(MPI_Win win, int keyval, MPI_Aint *value, int *flag) {
  int key = (int)((unsigned)keyval - PREDEFINED_KEY_SHIFT);
  bool is_int = key == MPI_WIN_DISP_UNIT || key == MPI_WIN_CREATE_FLAVOR || key == MPI_WIN_MODEL;
  bool predefined = is_int || key == MPI_WIN_SIZE || key == MPI_WIN_BASE;
  void *found = NULL;
  int error = secmpi_entry_Win_get_attr(win, predefined ? key : keyval, &found, flag);
  if (error != MPI_SUCCESS || !*flag)
    return error;
  if (is_int)
    *value = *(int *)found;
  else
    *value = key == MPI_WIN_SIZE ? *(MPI_Aint *)found : (MPI_Aint)found;
  return MPI_SUCCESS;
}

typedef void fortran_deleter(MPI_Fint *win, MPI_Fint *keyval, MPI_Aint *value,
                             MPI_Aint *extra_state, MPI_Fint *error);
typedef void fortran_handler(MPI_Fint *win, MPI_Fint *error);

typedef struct {
  fortran_deleter *deleter;
  MPI_Aint extra_state;
} key_state;

/* By key and by error handler, under the engine lock. Either may outlive its handle, so an item
 * stays until the handle is given out again. */
static secmpi_map key_states, handlers;

static int delete_attribute(MPI_Win win, int keyval, void *value, void *extra_state) {
  key_state state = *(key_state *)extra_state;
  MPI_Fint handle = secmpi_entry_Win_c2f(win), error = MPI_SUCCESS;
  MPI_Aint number = (MPI_Aint)value;
  state.deleter(&handle, &keyval, &number, &state.extra_state, &error);
  return error;
}

/* No call copies a window, so none calls the copier. */
int secmpi_fortran_Win_create_keyval(secmpi_fortran_procedure *copier,
                                     secmpi_fortran_procedure *deleter, int *keyval,
                                     void *extra_state) {
  (void)copier;
  key_state *state = secmpi_alloc(1, sizeof *state);
  *state = (key_state){(fortran_deleter *)deleter, (MPI_Aint)extra_state};
  int error = secmpi_entry_Win_create_keyval(MPI_WIN_NULL_COPY_FN, delete_attribute, keyval, state);
  if (error != MPI_SUCCESS) {
    free(state);
    return error;
  }
  secmpi_lock();
  free(secmpi_map_get(&key_states, (uintptr_t)*keyval));
  secmpi_map_put(&key_states, (uintptr_t)*keyval, state);
  secmpi_unlock();
  return MPI_SUCCESS;
}

static void handle_error(MPI_Win *win, int *error, ...) {
  MPI_Errhandler errhandler;
  SECMPI_NATIVE(secmpi_entry_Win_get_errhandler(*win, &errhandler));
  secmpi_lock();
  fortran_handler *handler = (fortran_handler *)secmpi_map_get(&handlers, (uintptr_t)errhandler);
  secmpi_unlock();
  SECMPI_NATIVE(PMPI_Errhandler_free(&errhandler));
  MPI_Fint handle = secmpi_entry_Win_c2f(*win);
  if (handler)
    handler(&handle, error);
}

int secmpi_fortran_Win_create_errhandler(secmpi_fortran_procedure *handler,
                                         MPI_Errhandler *errhandler) {
  int error = secmpi_entry_Win_create_errhandler(handle_error, errhandler);
  if (error == MPI_SUCCESS) {
    secmpi_lock();
    secmpi_map_put(&handlers, (uintptr_t)*errhandler, (void *)handler);
    secmpi_unlock();
  }
  return error;
}
