/* Open MPI's mpicxx.h makes every C++ program define the methods of namespace MPI, and so import
 * about 150 functions that it may never call. This tells those from the program's own calls, by
 * where the references to each import lie. A refused call made through the bindings is thus found
 * only in the source. So is a direct one, if the code is not x86-64's or the methods' symbols were
 * hidden and stripped. */
#ifndef SECMPI_CHECK_BINDINGS_H
#define SECMPI_CHECK_BINDINGS_H

#include "image.h"

typedef struct {
  bool present;       /* if not, every import is the program's own */
  bool used;          /* the program may call methods, and through them any import */
  bool holds_object;  /* it has a communicator, window or file, if only as a parameter */
  secmpi_words asked; /* the imports that code outside namespace MPI refers to */
} secmpi_bindings;

/* Without `read_code`, or where the code cannot be read, the answer is `used` with nothing asked.
 */
secmpi_bindings secmpi_bindings_find(const secmpi_image *image, bool read_code);

#endif
