/* A profiler defines MPI functions, and passes each call on to its PMPI_ name or to the next MPI_
 * one. The runtime goes beneath it: the profiler sees the program's calls, and they are sealed.
 * A Fortran program's calls reach its Fortran procedures, not its C functions, unless the MPI
 * library's own Fortran code passes them to C, as MPICH's does for mpi_f08 calls with a buffer.
 *
 * One that finds the next MPI_ function with dlsym fits only if it does not import `connect`, and
 * no other object imports that function's PMPI_ name. One that looks up direct names, calls them
 * through a second library, or calls MPICH's pmpir_ names does not fit. Nor does a program without
 * PIE that is its own profiler and takes the address of such a PMPI_ function. */
#ifndef SECMPI_LOADER_PROFILER_H
#define SECMPI_LOADER_PROFILER_H

#include "loader/object.h"

/* False too for one that has a way to MPI which secmpi_profiler_bind could not close. */
bool secmpi_profiler_fits(const secmpi_objects *all, const secmpi_object *object);

/* Binds its PMPI_ imports to the runtime. It must have been relocated. */
SECMPI_MUST_USE secmpi_result secmpi_profiler_bind(const secmpi_objects *all,
                                                   const secmpi_object *profiler);

/* For one that gets calls. Where it has no import to pass them on to, it was taken to find the next
 * MPI_ function, so any way to the PMPI_ one that appears later stops the process. */
void secmpi_profiler_confine(const secmpi_objects *all, const secmpi_object *profiler);

/* For one that the runtime hides: gives it back the calls that it would get without the runtime. */
SECMPI_MUST_USE secmpi_result secmpi_profiler_uncover(const secmpi_objects *all,
                                                      const secmpi_object *profiler);

/* The runtime's symbols lead to those, and it is never unloaded. Call it outside dl_iterate_phdr.
 */
SECMPI_MUST_USE secmpi_result secmpi_profiler_keep_loaded(void);

#endif
