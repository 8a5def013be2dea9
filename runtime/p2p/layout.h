/* Asks the MPI library how a datatype lies in memory. */
#ifndef SECMPI_P2P_LAYOUT_H
#define SECMPI_P2P_LAYOUT_H

#include "p2p/datatype.h"

secmpi_type secmpi_layout_measure(MPI_Datatype native);

#endif
