#include "check/judge.h"

#include "base/memory.h"
#include "check/usage.h"

#include <stdlib.h>
#include <string.h>

/* Findings are placed in the file that the user named, and their messages say which part of it,
 * or which of its libraries, is meant. */
typedef struct {
  secmpi_report *report;
  const char *file;
  const char *member;   /* of an archive, or NULL */
  secmpi_usage *usages; /* in load order */
  size_t count;
  const secmpi_usage *runtime; /* or NULL */
} hearing;

static const char hidden_methods[] = "methods of MPI's C++ bindings";

static const char *title(const hearing *in, const secmpi_usage *usage) {
  return in->member ? in->member : secmpi_path_name(usage->image->path);
}

static const secmpi_usage *provider_of(const hearing *in, const char *symbol) {
  for (size_t i = 0; i < in->count; i++)
    if (secmpi_usage_exports(&in->usages[i], symbol))
      return &in->usages[i];
  return NULL;
}

/* An import with an MPI-like name can well be a function of the program's own libraries. */
static bool is_mpi_import(const hearing *in, const secmpi_mention *mention) {
  if (mention->defined)
    return false;
  if (!mention->name.ambiguous && mention->name.class != SECMPI_CLASS_UNKNOWN)
    return true;
  const secmpi_usage *provider = provider_of(in, mention->name.symbol);
  return provider ? provider->part != SECMPI_PART_PROGRAM : !mention->name.ambiguous;
}

static bool is_redefinition(const secmpi_mention *mention) {
  const secmpi_name *name = &mention->name;
  return mention->defined && !name->direct && !name->renamed && !name->ambiguous &&
         name->class != SECMPI_CLASS_UNKNOWN;
}

/* MPICH's procedures for array sections need no entry: they call the C function by its MPI_ name.
 */
static bool goes_through_c(const hearing *in, const secmpi_name *name) {
  const secmpi_usage *provider = name->fortran ? provider_of(in, name->symbol) : NULL;
  for (size_t i = 0; provider && i < provider->count; i++)
    if (!provider->mentions[i].defined &&
        strcmp(provider->mentions[i].name.symbol, name->function) == 0)
      return true;
  return false;
}

static void judge_import(const hearing *in, const secmpi_usage *usage, const secmpi_name *name) {
  const char *who = title(in, usage);
  if (name->class == SECMPI_CLASS_UNKNOWN)
    secmpi_report_add(in->report, SECMPI_RULE_UNKNOWN_MPI_FUNCTION, in->file, name->symbol,
                      "%s calls %s, which secmpi does not know", who, name->symbol);
  else if (name->direct)
    secmpi_report_add(in->report, SECMPI_RULE_PMPI_CALL, in->file, name->symbol,
                      "%s calls %s, which bypasses secmpi", who, name->symbol);
  else if (name->class == SECMPI_CLASS_REFUSED)
    secmpi_report_add(
        in->report,
        usage == in->usages ? SECMPI_RULE_REFUSED_CALL : SECMPI_RULE_LIBRARY_REFUSED_CALL, in->file,
        name->function, "%s calls %s, which secmpi refuses", who, name->function);
  else if (in->runtime && name->class == SECMPI_CLASS_SEALED &&
           !secmpi_usage_exports(in->runtime, name->symbol) && !goes_through_c(in, name))
    secmpi_report_add(in->report, SECMPI_RULE_UNKNOWN_MPI_FUNCTION, in->file, name->symbol,
                      "%s calls %s, for which the runtime has no entry", who, name->symbol);
}

static bool has_mpi_library(const hearing *in) {
  for (size_t i = 0; i < in->count; i++)
    if (in->usages[i].part == SECMPI_PART_MPI)
      return true;
  return false;
}

/* Without an MPI library, a provider is a serial stand-in, which sends nothing. */
static bool reaches_mpi(const hearing *in, const char *symbol) {
  return has_mpi_library(in) || !provider_of(in, symbol);
}

static void count_call(const hearing *in, const secmpi_usage *usage, const char *function,
                       bool moves_data) {
  char *key =
      secmpi_text_format("%ju:%ju:%s:%s", (uintmax_t)usage->image->device,
                         (uintmax_t)usage->image->inode, function, in->member ? in->member : "");
  secmpi_report_call(in->report, SECMPI_IN_BINARIES, key, moves_data);
  free(key);
}

/* A binary does not show where its calls are, so each function that it imports counts once. */
static void count_calls(const hearing *in, const secmpi_usage *usage) {
  for (size_t i = 0; i < usage->count; i++) {
    const secmpi_mention *mention = &usage->mentions[i];
    const secmpi_name *name = &mention->name;
    if ((mention->asked || name->class != SECMPI_CLASS_REFUSED) && is_mpi_import(in, mention) &&
        reaches_mpi(in, name->symbol))
      count_call(in, usage, name->function, name->class != SECMPI_CLASS_TRACKED);
  }
  for (size_t i = 0; i < usage->looked_up.count; i++)
    count_call(in, usage, usage->looked_up.items[i], true);
  bool is_object = usage->image->kind == SECMPI_IMAGE_OBJECT;
  if (usage->calls_hidden_methods && !is_object)
    count_call(in, usage, hidden_methods, true);
  bool may_have_mpi = has_mpi_library(in) || is_object;
  for (size_t i = 0; may_have_mpi && i < usage->plain_calls.count; i++)
    count_call(in, usage, usage->plain_calls.items[i], false);
}

/* Many system libraries open modules of their own, which have nothing to do with MPI. */
static bool loads_code(const hearing *in, const secmpi_usage *usage) {
  static const char *const interpreters[] = {"libpython", "libpypy",      "libR.so", "libjulia",
                                             "libperl",   "libruby",      "libtcl",  "liblua",
                                             "libjli",    "liboctinterp", NULL};
  return usage->calls_dlopen && usage->image->kind != SECMPI_IMAGE_OBJECT &&
         (usage == in->usages || usage->count || usage->calls_hidden_methods ||
          secmpi_text_starts_any(title(in, usage), interpreters));
}

/* The rules that hold for any code, linked or not. */
static void judge_code(const hearing *in, const secmpi_usage *usage) {
  const char *who = title(in, usage);
  /* A library's definition that comes after the runtime's is never reached. */
  bool displaces = usage == in->usages || (in->runtime && usage < in->runtime);
  for (size_t i = 0; i < usage->count; i++) {
    const secmpi_mention *mention = &usage->mentions[i];
    if (mention->asked && is_mpi_import(in, mention))
      judge_import(in, usage, &mention->name);
    if (displaces && is_redefinition(mention))
      secmpi_report_add(in->report, SECMPI_RULE_MPI_REDEFINED, in->file, mention->name.symbol,
                        "%s has its own %s, which displaces secmpi's", who, mention->name.symbol);
  }
  for (size_t i = 0; i < usage->looked_up.count; i++) {
    const char *name = usage->looked_up.items[i];
    /* Once the runtime is loaded, an MPI_ name leads to it from any handle. */
    if (!in->runtime || *name == 'P')
      secmpi_report_add(in->report, SECMPI_RULE_DLSYM_MPI, in->file, name,
                        "%s calls dlsym and holds the name %s", who, name);
  }
  if (usage->other_transport)
    secmpi_report_add(in->report, SECMPI_RULE_OTHER_TRANSPORT, in->file, usage->other_transport,
                      "%s uses %s, whose traffic secmpi does not encrypt", who,
                      usage->other_transport);
  if (loads_code(in, usage))
    secmpi_report_add(in->report, SECMPI_RULE_LOADS_CODE, in->file, "",
                      "%s can load code with dlopen, and that code was not checked", who);
  if (usage->image->lacks_code && (usage->calls_dlsym || usage->has_bindings))
    secmpi_report_add(in->report, SECMPI_RULE_CHECK_THE_PROGRAM, in->file,
                      in->member ? in->member : "",
                      "%s holds GCC's intermediate code, which hides its use of %s", who,
                      usage->calls_dlsym ? "dlsym" : "MPI's C++ bindings");
}

static bool judge_static_mpi(const hearing *in, const secmpi_usage *usage) {
  bool holds = usage == in->usages ? secmpi_image_holds_mpi(usage->image)
                                   : secmpi_image_defines(usage->image, "PMPI_Init");
  if (holds)
    secmpi_report_add(in->report, SECMPI_RULE_STATIC_MPI, in->file, "",
                      "%s has an MPI library linked into it, out of secmpi's reach",
                      title(in, usage));
  return holds;
}

/* Returns false if MPI is linked into it. Its findings are marked as its own, so that accepting one
 * does not accept the like in another library or member. */
static bool judge_part(const hearing *in, const secmpi_usage *usage) {
  size_t first = in->report->count;
  bool is_static = judge_static_mpi(in, usage);
  if (!is_static) {
    judge_code(in, usage);
    count_calls(in, usage);
  }
  for (size_t i = first; i < in->report->count; i++) {
    secmpi_finding *finding = &in->report->findings[i];
    if (usage != in->usages)
      finding->library = secmpi_text_copy(usage->image->path);
    if (usage != in->usages || in->member)
      finding->fingerprint = secmpi_text_copy(title(in, usage));
  }
  return !is_static;
}

/* The most telling call that only the runtime's presence would protect, or NULL. */
static const secmpi_name *unprotected_call(const hearing *in, const secmpi_usage *usage) {
  const secmpi_name *best = NULL;
  int best_score = -1;
  for (size_t i = 0; i < usage->count; i++) {
    const secmpi_mention *mention = &usage->mentions[i];
    const secmpi_name *name = &mention->name;
    int score = 4 * !name->fortran + 2 * mention->asked + (name->class == SECMPI_CLASS_SEALED);
    if (score > best_score && !name->direct && !name->renamed && secmpi_name_communicates(name) &&
        is_mpi_import(in, mention)) {
      best = name;
      best_score = score;
    }
  }
  return best;
}

void secmpi_judge_object(secmpi_report *report, const secmpi_image *object, const char *member,
                         bool preloaded) {
  secmpi_usage usage = secmpi_usage_find(object, true);
  hearing in = {report, object->path, member, &usage, 1, NULL};
  if (judge_part(&in, &usage)) {
    const secmpi_name *call = preloaded ? NULL : unprotected_call(&in, &usage);
    if (call && call->fortran)
      secmpi_report_add(report, SECMPI_RULE_CHECK_THE_PROGRAM, in.file, member ? member : "",
                        "%s calls %s from Fortran, which is protected at link time",
                        title(&in, &usage), call->function);
    else if (call)
      secmpi_report_add(report, SECMPI_RULE_NO_PLUGIN, in.file, member ? member : "",
                        "%s calls %s and was compiled without the plugin", title(&in, &usage),
                        call->function);
    else if (usage.calls_hidden_methods && !preloaded && !object->lacks_code)
      secmpi_report_add(report, SECMPI_RULE_CHECK_THE_PROGRAM, in.file, member ? member : "",
                        "%s uses MPI's C++ bindings, which are protected at link time",
                        title(&in, &usage));
  }
  secmpi_usage_free(&usage);
}

static void judge_without_runtime(const hearing *in) {
  for (const secmpi_usage *usage = in->usages; usage < in->usages + in->count; usage++) {
    const secmpi_name *call =
        usage->part == SECMPI_PART_PROGRAM ? unprotected_call(in, usage) : NULL;
    if (call ? reaches_mpi(in, call->symbol) : usage->calls_hidden_methods) {
      secmpi_report_add(in->report, SECMPI_RULE_NO_RUNTIME, in->file, "",
                        "%s calls %s, and secmpi's runtime is not loaded", title(in, usage),
                        call ? call->function : hidden_methods);
      return;
    }
  }
}

/* A C function that one of the two has and the other lacks, or NULL. The runtime stops at one that
 * it has no entry for, and the loader at one that the runtime calls. */
static const char *misfit(const secmpi_usage *runtime, const secmpi_usage *mpi) {
  for (size_t i = 0; i < mpi->count; i++) {
    const secmpi_name *name = &mpi->mentions[i].name;
    if (mpi->mentions[i].exported && !name->direct && !name->fortran &&
        !secmpi_usage_exports(runtime, name->symbol))
      return name->symbol;
  }
  for (size_t i = 0; i < runtime->image->symbol_count; i++) {
    const secmpi_symbol *symbol = &runtime->image->symbols[i];
    if (symbol->dynamic && !symbol->defined && secmpi_text_starts(symbol->name, "PMPI_") &&
        !secmpi_image_defines(mpi->image, symbol->name))
      return symbol->name;
  }
  return NULL;
}

static void judge_load_order(const hearing *in) {
  const secmpi_usage *first_mpi = NULL;
  const secmpi_usage *early = NULL;
  size_t cores = 0;
  for (const secmpi_usage *usage = in->usages; usage < in->usages + in->count; usage++) {
    if (usage->part != SECMPI_PART_MPI)
      continue;
    bool is_core = secmpi_usage_exports(usage, "PMPI_Init");
    if (!early && usage > in->usages && usage < in->runtime &&
        (is_core || secmpi_usage_exports(usage, "mpi_init_") ||
         secmpi_usage_exports(usage, "mpi_init_f08_")))
      early = usage;
    if (is_core && first_mpi)
      secmpi_report_add(in->report, SECMPI_RULE_WRONG_MPI, in->file, "",
                        "two MPI libraries would be loaded, %s and %s", title(in, first_mpi),
                        title(in, usage));
    else if (is_core)
      first_mpi = usage;
    cores += is_core;
  }
  const char *function = cores == 1 ? misfit(in->runtime, first_mpi) : NULL;
  if (function)
    secmpi_report_add(in->report, SECMPI_RULE_WRONG_MPI, in->file, "",
                      "%s is not the MPI library that the runtime was built for: they differ in %s",
                      first_mpi->image->path, function);
  if (early)
    secmpi_report_add(in->report, SECMPI_RULE_RUNTIME_AFTER_MPI, in->file, "",
                      "%s is loaded before %s, which must then rebind its callers",
                      title(in, early), title(in, in->runtime));
}

void secmpi_judge_process(secmpi_report *report, const secmpi_process *process) {
  secmpi_usage *usages = secmpi_alloc(process->count, sizeof *usages);
  hearing in = {report, process->items[0].image.path, NULL, usages, process->count, NULL};
  for (size_t i = 0; i < in.count; i++) {
    usages[i] = secmpi_usage_find(&process->items[i].image, i == 0);
    if (!in.runtime && usages[i].part == SECMPI_PART_RUNTIME)
      in.runtime = &usages[i];
  }
  for (size_t i = 0; i < in.count; i++)
    if (usages[i].part == SECMPI_PART_PROGRAM)
      (void)judge_part(&in, &usages[i]);
  if (in.runtime)
    judge_load_order(&in);
  else
    judge_without_runtime(&in);
  for (size_t i = 0; i < in.count; i++)
    secmpi_usage_free(&usages[i]);
  free(usages);
}
