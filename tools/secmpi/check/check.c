#include "check/accept.h"
#include "check/baseline.h"
#include "check/binary.h"
#include "check/database.h"
#include "check/folder.h"
#include "check/output.h"
#include "check/source.h"
#include "command.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_CLEAN, EXIT_FINDINGS, EXIT_NOT_CHECKED, GO_ON = -1, MOST_JOBS = 256 };

typedef struct {
  void (*write)(FILE *to, const secmpi_report *report);
  const char *database, *baseline, *new_baseline, *output;
  bool preloaded, require_mpi;
  size_t jobs;
  char **files, **flags; /* up to files_end, and up to NULL */
  char **files_end;
} request;

static const char help[] =
    "Usage: secmpi check [OPTION...] [-p BUILD_DIR] [FILE...] [-- COMPILER_FLAG...]\n\n"
    "Finds MPI calls that would go unencrypted or be refused. FILE is a C or C++ source,\n"
    "or an object, archive, shared library or program, which is never run, or a folder\n"
    "of them.\n\n"
    "Options:\n"
    "  -p BUILD_DIR             check the sources in its compile_commands.json: all of\n"
    "                           them, or those among FILE\n"
    "  --preloaded              judge as if started by 'secmpi run'\n"
    "  --require-mpi            finding no MPI call at all is exit status 2\n"
    "  --format text|json|sarif\n"
    "  -o, --output FILE        write that format to FILE, and text to standard output\n"
    "  --baseline FILE          accept the findings that FILE lists\n"
    "  --write-baseline FILE    accept all present findings, and list them in FILE\n"
    "  -j, --jobs N             compilers at a time; by default, one for each core\n"
    "  --list-rules\n\n"
    "Sources:\n"
    "  Clang parses them, and finds mpi.h without flags. omp.h must be Clang's copy.\n"
    "  CMake writes compile_commands.json under -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, Meson\n"
    "  always, Make under 'bear -- make', and Ninja with -t compdb. Its commands may be\n"
    "  GCC's: they are never run, and only the flags that decide what is parsed are used.\n"
    "  A precompiled header is replaced by its source, and the project's C++20 modules are\n"
    "  compiled afresh. Other modules must be Clang's, named by -fmodule-file=NAME=FILE\n"
    "  or -fprebuilt-module-path. Header units cannot be checked.\n\n"
    "Binaries:\n"
    "  They are judged by their symbols, and may be stripped. The libraries that they need\n"
    "  are checked too, and found as the loader would: set LD_LIBRARY_PATH as for a run.\n"
    "  LLVM bitcode needs secmpicc, with a Clang that is no older than the bitcode.\n\n"
    "Folders:\n"
    "  Every binary below is checked and, without -p, every source but headers. Links to\n"
    "  folders, CMakeFiles, meson-private and version control's folders are skipped.\n\n"
    "Exit status: 0 clean, 1 findings, 2 could not check: an input or a library is missing\n"
    "or damaged, a source does not compile, or there was nothing to check.\n\n"
    "Examples:\n"
    "  secmpi check -p build build/app\n"
    "  secmpi check solver.c -- -Iinclude -DUSE_MPI\n"
    "  secmpi check --preloaded /usr/bin/lmp\n"
    "  secmpi check -p build --format sarif -o secmpi.sarif\n";

static int list_rules(void) {
  for (size_t i = 0; i < SECMPI_RULE_COUNT; i++)
    printf("%-21s %-6s %s\n", secmpi_rules[i].name, secmpi_rules[i].note ? "note" : "error",
           secmpi_rules[i].summary);
  return EXIT_CLEAN;
}

static int take_option(request *asked, int letter, const char *word) {
  char *end = NULL;
  switch (letter) {
  case 'p':
    if (asked->database)
      return secmpi_command_misused("check", "-p can be given only once");
    asked->database = optarg;
    return GO_ON;
  case 'P':
    asked->preloaded = true;
    return GO_ON;
  case 'r':
    asked->require_mpi = true;
    return GO_ON;
  case 'f':
    asked->write = strcmp(optarg, "text") == 0    ? secmpi_output_text
                   : strcmp(optarg, "json") == 0  ? secmpi_output_json
                   : strcmp(optarg, "sarif") == 0 ? secmpi_output_sarif
                                                  : NULL;
    return asked->write ? GO_ON : secmpi_command_misused("check", "unknown format '%s'", optarg);
  case 'o':
    asked->output = optarg;
    return GO_ON;
  case 'b':
    asked->baseline = optarg;
    return GO_ON;
  case 'w':
    asked->new_baseline = optarg;
    return GO_ON;
  case 'j':
    asked->jobs = strtoul(optarg, &end, 10);
    if (*end || asked->jobs < 1 || asked->jobs > MOST_JOBS)
      return secmpi_command_misused("check", "--jobs needs a number from 1 to %d", MOST_JOBS);
    return GO_ON;
  case 'l':
    return list_rules();
  case 'h':
    (void)fputs(help, stdout);
    return EXIT_CLEAN;
  case ':':
    return secmpi_command_misused("check", "%s needs a value", word);
  default:
    if (optopt && !secmpi_text_starts(word, "--"))
      return secmpi_command_misused("check", "unknown option -%c (compiler flags go after --)",
                                    optopt);
    return secmpi_command_misused("check", "unknown option %s", word);
  }
}

static int parse_request(request *asked, int argc, char **argv) {
  static const struct option options[] = {
      {"preloaded", no_argument, NULL, 'P'},      {"require-mpi", no_argument, NULL, 'r'},
      {"format", required_argument, NULL, 'f'},   {"output", required_argument, NULL, 'o'},
      {"baseline", required_argument, NULL, 'b'}, {"write-baseline", required_argument, NULL, 'w'},
      {"jobs", required_argument, NULL, 'j'},     {"list-rules", no_argument, NULL, 'l'},
      {"help", no_argument, NULL, 'h'},           {0}};
  cpu_set_t cores;
  int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  *asked = (request){.write = secmpi_output_text, .jobs = count < MOST_JOBS ? count : MOST_JOBS};
  int own = 1;
  while (own < argc && strcmp(argv[own], "--") != 0)
    own++;
  for (int letter; (letter = getopt_long(own, argv, ":p:o:j:h", options, NULL)) != -1;) {
    int status = take_option(asked, letter, argv[optind - 1]);
    if (status != GO_ON)
      return status;
  }
  asked->files = argv + optind;
  asked->files_end = argv + own;
  asked->flags = argv + own + (own < argc);
  if (!asked->database && optind == own)
    return secmpi_command_misused("check", "nothing to check: name files, or -p BUILD_DIR");
  return GO_ON;
}

static void add_project(secmpi_report *report, secmpi_units *units, const char *database,
                        const secmpi_words *sources) {
  secmpi_result result = secmpi_database_read(units, report, database, sources);
  secmpi_report_error(report, result);
  if (result.error) {
    secmpi_units_free(units);
    return;
  }
  for (size_t i = 0; i < sources->count; i++) {
    size_t at = 0;
    while (at < units->count && strcmp(units->items[at].file, sources->items[i]) != 0)
      at++;
    if (at == units->count)
      secmpi_report_error(report, secmpi_fail("%s has no compile command in %s",
                                              secmpi_path_shown(sources->items[i]), database));
  }
}

/* Checks a binary at once, and keeps a source for later. */
static void take_file(secmpi_report *report, const request *asked, const char *file,
                      secmpi_words *sources) {
  if (secmpi_language_of(file) == SECMPI_LANGUAGE_NONE)
    secmpi_report_error(report, secmpi_check_binary(report, file, asked->preloaded));
  else
    secmpi_words_take(sources, secmpi_path_absolute(file));
}

static void take_argument(secmpi_report *report, const request *asked, const char *path,
                          secmpi_words *sources) {
  struct stat status;
  if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
    /* Under -p, a build folder's generated sources would narrow the check to themselves. */
    secmpi_words files = {0};
    secmpi_report_error(report, secmpi_folder_list(path, !asked->database, &files));
    for (size_t i = 0; i < files.count; i++)
      take_file(report, asked, files.items[i], sources);
    secmpi_words_free(&files);
  } else if (secmpi_language_of(path) == SECMPI_LANGUAGE_OTHER) {
    secmpi_report_error(
        report, secmpi_fail("%s is neither C nor C++; check the linked program instead", path));
  } else {
    take_file(report, asked, path, sources);
  }
}

static void check_all(secmpi_report *report, const request *asked) {
  secmpi_words sources = {0};
  for (char **file = asked->files; file < asked->files_end; file++)
    take_argument(report, asked, *file, &sources);
  secmpi_units units = {0};
  if (asked->database)
    add_project(report, &units, asked->database, &sources);
  for (size_t i = 0; !asked->database && i < sources.count; i++)
    secmpi_units_add(&units, secmpi_path_working_folder(), sources.items[i]);
  for (size_t i = 0; i < units.count; i++)
    for (char **flag = asked->flags; *flag; flag++)
      secmpi_words_add(&units.items[i].flags, *flag);
  if (*asked->flags && !units.count && !report->errors.count)
    secmpi_report_error(report, secmpi_fail("%s follows --, so it is a compiler flag, but there is "
                                            "no source to compile",
                                            *asked->flags));
  secmpi_check_sources(report, &units, asked->jobs, asked->preloaded);
  secmpi_units_free(&units);
  secmpi_words_free(&sources);
  if (!report->checked.count && !report->errors.count)
    secmpi_report_error(report,
                        secmpi_fail("nothing was checked: %s has no C or C++ source to compile",
                                    asked->database ? asked->database : *asked->files));
}

static void accept_findings(secmpi_report *report, const request *asked) {
  const char *baseline = asked->baseline;
  secmpi_accept_marked_binaries(report);
  if (asked->new_baseline) {
    secmpi_result result =
        report->errors.count
            ? secmpi_fail("%s was not written, as the check is incomplete", asked->new_baseline)
            : secmpi_baseline_write(asked->new_baseline, report);
    secmpi_report_error(report, result);
    baseline = result.error ? NULL : asked->new_baseline;
  }
  if (baseline)
    secmpi_report_error(report, secmpi_baseline_apply(baseline, report));
  secmpi_accept_note_clear_programs(report);
}

static secmpi_result write_output(const secmpi_report *report, const request *asked) {
  char *path = secmpi_path_absolute(asked->output);
  bool is_input = secmpi_words_have(&report->checked, path);
  free(path);
  if (is_input)
    return secmpi_fail("%s is an input, and was not overwritten with the report", asked->output);
  FILE *file = fopen(asked->output, "we");
  if (file) {
    asked->write(file, report);
    bool failed = ferror(file);
    if (fclose(file) == 0 && !failed)
      return SECMPI_OK;
  }
  return secmpi_fail("cannot write %s: %s", asked->output, strerror(errno));
}

int secmpi_command_check(int argc, char **argv) {
  request asked;
  int status = parse_request(&asked, argc, argv);
  if (status != GO_ON)
    return status;
  secmpi_report report = {0};
  check_all(&report, &asked);
  if (asked.require_mpi && !report.errors.count && !secmpi_report_saw_mpi(&report))
    secmpi_report_error(
        &report,
        secmpi_fail("no MPI call was found, and --require-mpi asks for one; "
                    "name the files that call MPI, such as a module that the program loads"));
  secmpi_report_sort(&report);
  accept_findings(&report, &asked);
  if (asked.output)
    secmpi_report_error(&report, write_output(&report, &asked));
  secmpi_output_errors(&report);
  (asked.output ? secmpi_output_text : asked.write)(stdout, &report);
  status = report.errors.count                 ? EXIT_NOT_CHECKED
           : secmpi_report_tally(&report).open ? EXIT_FINDINGS
                                               : EXIT_CLEAN;
  secmpi_report_free(&report);
  return status;
}
