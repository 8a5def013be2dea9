/* Where the rest of secmpi is, judged from the running command, so that a prefix can be moved. */
#ifndef SECMPI_TOOLS_PREFIX_H
#define SECMPI_TOOLS_PREFIX_H

/* The folder above bin/. */
const char *secmpi_prefix(void);

/* The absolute path of a file such as "lib/libsecmpi.so", which need not exist. Release with
 * free(). */
char *secmpi_prefix_path(const char *relative);

#endif
