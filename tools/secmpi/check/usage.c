#include "check/usage.h"

#include "base/memory.h"
#include "check/bindings.h"

#include <stdlib.h>
#include <string.h>

static secmpi_part part_of(const secmpi_image *image) {
  static const char *const mpi[] = {
      "libmpi.so",    "libmpi_cxx.",  "libmpi_mpifh.", "libmpi_usempi",  "libmpi_java.",
      "libmpich.",    "libmpichcxx.", "libmpichfort.", "libmpicxx.",     "libmpifort.",
      "libopen-pal.", "libopen-rte.", "liboshmem.",    "libmca_common_", NULL};
  if (!image->soname)
    return SECMPI_PART_PROGRAM;
  if (secmpi_text_starts(image->soname, "libsecmpi.so"))
    return SECMPI_PART_RUNTIME;
  bool is_vendors =
      secmpi_text_starts(image->soname, "libmpi") &&
      (secmpi_image_defines(image, "PMPI_Init") || secmpi_image_defines(image, "pmpi_init_"));
  return is_vendors || secmpi_text_starts_any(image->soname, mpi) ? SECMPI_PART_MPI
                                                                  : SECMPI_PART_PROGRAM;
}

static const char *transport_of(const char *import) {
  static const struct {
    const char *start, *transport;
  } known[] = {{"ncclCommInit", "NCCL"}, {"shmem_init", "OpenSHMEM"}, {"start_pes", "OpenSHMEM"},
               {"nvshmem", "NVSHMEM"},   {"gasnetc_", "GASNet"},      {"gaspi_proc_init", "GASPI"}};
  for (size_t i = 0; i < SECMPI_COUNT_OF(known); i++)
    if (*import == *known[i].start && secmpi_text_starts(import, known[i].start))
      return known[i].transport;
  return NULL;
}

static bool mentions(const secmpi_usage *usage, const char *function) {
  for (size_t i = 0; i < usage->count; i++)
    if (strcmp(usage->mentions[i].name.function, function) == 0)
      return true;
  return false;
}

/* Programs also keep the names of the functions that they call, for their error messages. */
static void consider_text(secmpi_usage *usage, const char *text) {
  secmpi_name name;
  if (secmpi_name_parse(text, &name) && name.class == SECMPI_CLASS_SEALED && !name.fortran &&
      (name.direct || !mentions(usage, name.function)) &&
      !secmpi_words_have(&usage->looked_up, text))
    secmpi_words_add(&usage->looked_up, text);
}

static void find_looked_up(secmpi_usage *usage) {
  const secmpi_image *image = usage->image;
  GElf_Shdr section;
  for (Elf_Scn *at = NULL; (at = elf_nextscn(image->elf, at)) && gelf_getshdr(at, &section);) {
    if (section.sh_type != SHT_PROGBITS ||
        !secmpi_text_starts(secmpi_image_section_name(image, &section), ".rodata"))
      continue;
    const char *start = (const char *)image->bytes + section.sh_offset;
    const char *end = start + section.sh_size;
    for (const char *hit = start; (hit = memmem(hit, (size_t)(end - hit), "MPI_", 4)); hit += 4) {
      bool is_direct = hit > start && hit[-1] == 'P';
      if ((is_direct || hit == start || !hit[-1]) && memchr(hit, 0, (size_t)(end - hit)))
        consider_text(usage, hit - is_direct);
    }
  }
}

static void append(secmpi_usage *usage, secmpi_mention mention) {
  usage->mentions = secmpi_realloc(usage->mentions, usage->count + 1, sizeof mention);
  usage->mentions[usage->count++] = mention;
}

static void add_mention(secmpi_usage *usage, const secmpi_symbol *symbol,
                        const secmpi_bindings *bindings) {
  secmpi_mention mention = {.defined = symbol->defined,
                            .exported = symbol->defined && symbol->dynamic};
  if (!secmpi_name_parse(symbol->name, &mention.name)) {
    if (mention.name.function && !mention.name.ambiguous && !symbol->defined &&
        (!bindings->present || bindings->used))
      secmpi_words_add(&usage->plain_calls, mention.name.function);
    return;
  }
  mention.asked = !bindings->present || mention.name.direct || mention.name.fortran ||
                  mention.name.class == SECMPI_CLASS_UNKNOWN ||
                  secmpi_words_have(&bindings->asked, symbol->name);
  if (!mention.defined && !mention.asked && !bindings->used)
    return;
  append(usage, mention);
}

static bool imports_sealed(const secmpi_usage *usage) {
  for (size_t i = 0; i < usage->count; i++)
    if (!usage->mentions[i].defined && usage->mentions[i].name.class == SECMPI_CLASS_SEALED)
      return true;
  return false;
}

secmpi_usage secmpi_usage_find(const secmpi_image *image, bool is_input) {
  secmpi_usage usage = {.image = image, .part = part_of(image)};
  secmpi_bindings bindings = secmpi_bindings_find(image, is_input);
  usage.has_bindings = bindings.present;
  for (size_t i = 0; i < image->symbol_count; i++) {
    const secmpi_symbol *symbol = &image->symbols[i];
    /* A linked file's full table repeats the imports, with versions in their names. */
    bool is_repeat = !symbol->defined && !symbol->dynamic && image->kind != SECMPI_IMAGE_OBJECT;
    if (symbol->local || is_repeat)
      continue;
    add_mention(&usage, symbol, &bindings);
    if (symbol->defined)
      continue;
    usage.calls_dlopen |= strcmp(symbol->name, "dlopen") == 0 ||
                          strcmp(symbol->name, "dlmopen") == 0 ||
                          secmpi_text_starts(symbol->name, "lt_dlopen");
    usage.calls_dlsym |= strcmp(symbol->name, "dlsym") == 0 || strcmp(symbol->name, "dlvsym") == 0;
    if (!usage.other_transport)
      usage.other_transport = transport_of(symbol->name);
  }
  /* MPICH keeps its virtual methods in a library, so their caller may import no MPI function. */
  usage.calls_hidden_methods =
      bindings.holds_object && usage.part == SECMPI_PART_PROGRAM && !imports_sealed(&usage);
  if (usage.calls_dlsym && usage.part == SECMPI_PART_PROGRAM)
    find_looked_up(&usage);
  secmpi_words_free(&bindings.asked);
  return usage;
}

void secmpi_usage_free(secmpi_usage *usage) {
  free(usage->mentions);
  secmpi_words_free(&usage->plain_calls);
  secmpi_words_free(&usage->looked_up);
}

bool secmpi_usage_exports(const secmpi_usage *usage, const char *symbol) {
  for (size_t i = 0; i < usage->count; i++)
    if (usage->mentions[i].exported && strcmp(usage->mentions[i].name.symbol, symbol) == 0)
      return true;
  return false;
}
