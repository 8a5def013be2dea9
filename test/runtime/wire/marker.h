// Recognisable payloads for capture tests.
//
// A label is the rows of the call table that carry the data, joined by commas, then any words that
// tell the cases apart: "Isend,Irecv large". Each label must cross from one host to the other in
// the plain job. The first half of the world's ranks is on one host, the rest on the other.
//
// From Fortran, bind to these names and end the label with c_null_char.
#ifndef SECMPI_TEST_WIRE_MARKER_H
#define SECMPI_TEST_WIRE_MARKER_H

#include <stddef.h>

// A marker repeats with this period, so it survives being cut into blocks of a multiple of it, and
// a bitwise OR or AND with itself.
enum { MARKER_PERIOD = 32 };

// Fills 8 bytes or more with the label's marker, and tells the harness to look for it.
void marker_fill(void *buffer, size_t bytes, const char *label);

// Ends the process unless the buffer holds the label's marker.
void marker_check(const void *buffer, size_t bytes, const char *label);

#endif
