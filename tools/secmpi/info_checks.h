/* The diagnosis in `secmpi info`. Each check prints one row, and what to do if it fails. */
#ifndef SECMPI_TOOLS_INFO_CHECKS_H
#define SECMPI_TOOLS_INFO_CHECKS_H

#include "base/result.h"

/* Both return whether the check passed. A text of several lines is indented. */
bool secmpi_info_pass(const char *subject, const char *format, ...) SECMPI_PRINTF(2, 3);
bool secmpi_info_fail(const char *subject, const char *format, ...) SECMPI_PRINTF(2, 3);

/* For what limits secmpi without stopping it. Returns true. */
bool secmpi_info_note(const char *subject, const char *format, ...) SECMPI_PRINTF(2, 3);

bool secmpi_info_check_key(void);
bool secmpi_info_check_cipher(void);
bool secmpi_info_check_mpi(void);
bool secmpi_info_check_launcher(void);
bool secmpi_info_check_compiler(void);

#endif
