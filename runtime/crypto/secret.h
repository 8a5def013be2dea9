/* Storage for keys: kept out of core dumps, and zero in a forked child. Any thread may call. */
#ifndef SECMPI_CRYPTO_SECRET_H
#define SECMPI_CRYPTO_SECRET_H

#include <stddef.h>

/* Zeroed, and aligned to 64 bytes. */
void *secmpi_secret_alloc(size_t bytes);

/* Wipes, then releases. Accepts NULL. */
void secmpi_secret_free(void *secret, size_t bytes);

/* Clears the registers that a call may change. Call it after copying plaintext. */
void secmpi_secret_clear_registers(void);

/* Clears the registers and the dead stack below the caller. Call it after handling keys. */
void secmpi_secret_clear_stack(void);

/* The same, quicker and less deep: `depth` bytes, or the frame of one leaf function. */
void secmpi_secret_clear_frames(size_t depth);
void secmpi_secret_clear_leaf(void);

#endif
