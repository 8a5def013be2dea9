/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#ifndef SECMPI_TOOLS_COMMAND_H
#define SECMPI_TOOLS_COMMAND_H

#include "base/result.h"

enum { SECMPI_EXIT_USAGE = 2 };

int secmpi_command_keygen(int argc, char **argv);
int secmpi_command_run(int argc, char **argv);
int secmpi_command_check(int argc, char **argv);
int secmpi_command_info(int argc, char **argv);

/* Prints the complaint and where to find the command's help. Returns SECMPI_EXIT_USAGE. */
int secmpi_command_misused(const char *name, const char *format, ...) SECMPI_PRINTF(2, 3);

#endif
