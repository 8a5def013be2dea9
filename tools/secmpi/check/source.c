#include "check/source.h"

#include "base/memory.h"
#include "check/json.h"
#include "prefix.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Both files live in memory, so that an interrupted check leaves nothing behind. */
typedef struct {
  const secmpi_unit *unit; /* NULL while the slot is free */
  pid_t process;
  int findings;
  int diagnostics;
} compilation;

static char *path_of(int file) {
  return secmpi_text_format("/proc/self/fd/%d", file);
}

/* The wrappers know where Clang, the plugin and mpi.h are. */
static secmpi_words command_for(const compilation *job) {
  /* Clang makes errors of some things that GCC only warns of; they are warnings by kind. */
  static const char *const fixed[] = {"-fsyntax-only", "-Wno-everything", "-ferror-limit=3",
                                      "-fno-caret-diagnostics", "-fno-color-diagnostics"};
  bool is_cxx = job->unit->language == SECMPI_LANGUAGE_CXX;
  secmpi_words command = {0};
  secmpi_words_take(&command, secmpi_prefix_path(is_cxx ? "bin/secmpicxx" : "bin/secmpicc"));
  for (size_t i = 0; i < job->unit->flags.count; i++)
    secmpi_words_add(&command, job->unit->flags.items[i]);
  for (size_t i = 0; i < SECMPI_COUNT_OF(fixed); i++)
    secmpi_words_add(&command, fixed[i]);
  char *findings = path_of(job->findings);
  secmpi_words_take(&command, secmpi_text_format("-fplugin-arg-secmpi-findings=%s", findings));
  free(findings);
  secmpi_words_add(&command, is_cxx ? "-xc++" : "-xc");
  secmpi_words_add(&command, job->unit->file);
  return command;
}

static secmpi_result spawn(compilation *job) {
  const secmpi_unit *unit = job->unit;
  if (access(unit->file, R_OK) != 0)
    return secmpi_fail("cannot read %s: %s", secmpi_path_shown(unit->file), strerror(errno));
  if (access(unit->folder, X_OK) != 0)
    return secmpi_fail("cannot enter %s to compile %s: %s", unit->folder,
                       secmpi_path_shown(unit->file), strerror(errno));
  if ((job->findings = memfd_create("findings", MFD_CLOEXEC)) < 0 ||
      (job->diagnostics = memfd_create("diagnostics", MFD_CLOEXEC)) < 0)
    return secmpi_fail("cannot make a scratch file: %s", strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, job->findings, job->findings); /* keeps it open */
  posix_spawn_file_actions_adddup2(&actions, job->diagnostics, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, job->diagnostics, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, unit->folder);
  secmpi_words command = command_for(job);
  int error = posix_spawn(&job->process, command.items[0], &actions, NULL, command.items, environ);
  secmpi_result result = SECMPI_OK;
  if (error)
    result = secmpi_fail("checking sources needs the Clang plugin and %s: %s", command.items[0],
                         strerror(error));
  secmpi_words_free(&command);
  posix_spawn_file_actions_destroy(&actions);
  return result;
}

static void release(compilation *job) {
  if (job->findings >= 0)
    (void)close(job->findings);
  if (job->diagnostics >= 0)
    (void)close(job->diagnostics);
  job->unit = NULL;
}

static secmpi_result read_back(int file, char **text) {
  char *path = path_of(file);
  size_t length = 0;
  secmpi_result result = secmpi_path_read(path, text, &length);
  while (!result.error && length && (*text)[length - 1] == '\n')
    (*text)[--length] = '\0';
  free(path);
  return result;
}

static secmpi_result add_finding(secmpi_report *report, const secmpi_unit *unit, const json_t *item,
                                 bool preloaded) {
  const char *kind = secmpi_json_member(item, "kind");
  const char *rule_name = secmpi_json_member(item, "rule");
  const char *file = secmpi_json_member(item, "file");
  const char *name = secmpi_json_member(item, "name");
  const char *message = secmpi_json_member(item, "message");
  bool moves_data = kind && strcmp(kind, "moves-data") == 0;
  secmpi_rule rule = SECMPI_RULE_NO_PLUGIN;
  if (!file || !name ||
      (!moves_data && (!rule_name || !message || !secmpi_rule_find(rule_name, &rule))))
    return secmpi_fail("the plugin's findings are not of a form that this command knows");
  if (moves_data && (!unit->lacks_plugin || preloaded))
    return SECMPI_OK;
  char *path = secmpi_path_join(unit->folder, file);
  secmpi_finding *finding =
      moves_data ? secmpi_report_add(report, rule, path, "",
                                     "%s moves data, and %s is compiled without the plugin", name,
                                     secmpi_path_shown(unit->file))
                 : secmpi_report_add(report, rule, path, name, "%s", message);
  finding->line = (unsigned)json_integer_value(json_object_get(item, "line"));
  finding->column = (unsigned)json_integer_value(json_object_get(item, "column"));
  finding->accepted = secmpi_text_copy(secmpi_json_member(item, "accepted"));
  free(path);
  return SECMPI_OK;
}

/* The last line shows that the plugin ran, and ran to the end. */
static secmpi_result add_findings(secmpi_report *report, const secmpi_unit *unit, const char *text,
                                  bool preloaded) {
  secmpi_words lines = {0};
  secmpi_words_split(&lines, *text ? text : NULL, "\n");
  secmpi_result result = SECMPI_OK;
  bool done = false;
  for (size_t i = 0; i < lines.count && !result.error; i++) {
    json_t *item = NULL;
    result =
        secmpi_json_parse(lines.items[i], strlen(lines.items[i]), "the plugin's output", &item);
    const char *kind = secmpi_json_member(item, "kind");
    done = kind && strcmp(kind, "done") == 0;
    if (!result.error && !done)
      result = add_finding(report, unit, item, preloaded);
    json_decref(item);
  }
  secmpi_words_free(&lines);
  if (!result.error && !done)
    return secmpi_fail("the plugin did not finish %s", secmpi_path_shown(unit->file));
  return result;
}

static secmpi_result conclude(secmpi_report *report, const compilation *job, bool compiled,
                              bool preloaded) {
  char *text = NULL;
  SECMPI_TRY(read_back(compiled ? job->findings : job->diagnostics, &text));
  secmpi_result result =
      compiled ? add_findings(report, job->unit, text, preloaded)
               : secmpi_fail("%s does not compile:\n%s", secmpi_path_shown(job->unit->file), text);
  free(text);
  if (!result.error)
    secmpi_report_checked(report, job->unit->file);
  return result;
}

/* Waits for one compiler and returns its slot, now free; NULL if none is running. */
static compilation *finish_one(secmpi_report *report, compilation *slots, size_t count,
                               bool preloaded) {
  int status = 0;
  for (pid_t ended; (ended = wait(&status)) > 0 || errno == EINTR;)
    for (compilation *job = slots; job < slots + count; job++)
      if (job->unit && job->process == ended) {
        secmpi_report_error(report, conclude(report, job, status == 0, preloaded));
        release(job);
        return job;
      }
  return NULL;
}

static bool needs_compiling(secmpi_report *report, const secmpi_unit *unit) {
  if (unit->language == SECMPI_LANGUAGE_C || unit->language == SECMPI_LANGUAGE_CXX)
    return true;
  secmpi_report_add(report, SECMPI_RULE_CHECK_THE_PROGRAM, unit->file, "",
                    "this is neither C nor C++, and was not read");
  return false;
}

void secmpi_check_sources(secmpi_report *report, const secmpi_units *units, size_t jobs,
                          bool preloaded) {
  /* If it were ignored, as a parent can arrange, the compilers' statuses would be lost. */
  (void)signal(SIGCHLD, SIG_DFL);
  compilation *slots = secmpi_alloc(jobs, sizeof *slots);
  for (const secmpi_unit *unit = units->items; unit && unit < units->items + units->count; unit++) {
    if (!needs_compiling(report, unit))
      continue;
    compilation *job = slots;
    while (job < slots + jobs && job->unit)
      job++;
    if (job == slots + jobs && !(job = finish_one(report, slots, jobs, preloaded))) {
      secmpi_report_error(report, secmpi_fail("cannot wait for Clang: %s", strerror(errno)));
      break;
    }
    *job = (compilation){.unit = unit, .findings = -1, .diagnostics = -1};
    secmpi_result result = spawn(job);
    secmpi_report_error(report, result);
    if (result.error)
      release(job);
  }
  while (finish_one(report, slots, jobs, preloaded))
    ;
  free(slots);
}
