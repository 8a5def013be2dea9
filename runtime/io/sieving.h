/* Keeps the ranks' independent writes from undoing each other.
 *
 * ROMIO writes through a view with gaps by data sieving: it reads the whole range, changes its own
 * pieces and writes the range back, under a lock that contiguous writes do not take. A collective
 * write has no such race, but the independent ones that stand in for it would. In atomic mode every
 * write takes the lock, so that is turned on, for good, once any rank would sieve. Turning sieving
 * off is no cure: ROMIO then misplaces the data of a view with a resized type.
 * The aggregators' handles follow, and may then sieve as well. MPI_File_get_atomicity still gives
 * what the program set.
 *
 * Call without the engine lock. */
#ifndef SECMPI_IO_SIEVING_H
#define SECMPI_IO_SIEVING_H

#include "io/file.h"

void secmpi_io_note_open(secmpi_file *file, MPI_Info hints);

/* Collective. Makes the native call, and returns its error. */
int secmpi_io_set_view(secmpi_file *file, MPI_Offset start, MPI_Datatype etype,
                       MPI_Datatype filetype, const char *representation, MPI_Info hints);

/* Collective, after a call that may have changed views or hints. */
void secmpi_io_guard_sieving(secmpi_file *file);

#endif
