/* The rules for binaries. */
#ifndef SECMPI_CHECK_JUDGE_H
#define SECMPI_CHECK_JUDGE_H

#include "check/loader.h"
#include "check/report.h"

/* `member` is the object's name in an archive, or NULL. */
void secmpi_judge_object(secmpi_report *report, const secmpi_image *object, const char *member,
                         bool preloaded);

/* The first image is the file that the user named. */
void secmpi_judge_process(secmpi_report *report, const secmpi_process *process);

#endif
