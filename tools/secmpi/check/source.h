#ifndef SECMPI_CHECK_SOURCE_H
#define SECMPI_CHECK_SOURCE_H

#include "check/report.h"
#include "check/unit.h"

/* Parses each unit with Clang and the plugin, `jobs` at a time. */
void secmpi_check_sources(secmpi_report *report, const secmpi_units *units, size_t jobs,
                          bool preloaded);

#endif
