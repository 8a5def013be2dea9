#include "check/bindings.h"

#include "base/memory.h"
#include "check/names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Addresses that stand for a symbol: its body, its GOT slot or its PLT stub. */
typedef struct {
  uint64_t start, size;
  const char *symbol;
} range;

typedef struct {
  const secmpi_image *image;
  secmpi_bindings found;
  range *ranges;
  size_t count;
} search;

static bool is_binding(const char *symbol) {
  static const char *const starts[] = {"_ZN3MPI",   "_ZNK3MPI",  "_ZTVN3MPI",
                                       "_ZTIN3MPI", "_ZTSN3MPI", NULL};
  return symbol[0] == '_' && secmpi_text_starts_any(symbol, starts);
}

static bool is_of_interest(const char *symbol) {
  secmpi_name name;
  return is_binding(symbol) || secmpi_name_parse(symbol, &name);
}

static void note_reference(search *in, const char *symbol) {
  if (is_binding(symbol))
    in->found.used = true;
  else if (!secmpi_words_have(&in->found.asked, symbol))
    secmpi_words_add(&in->found.asked, symbol);
}

static void add_range(search *in, uint64_t start, uint64_t size, const char *symbol) {
  in->ranges = secmpi_realloc(in->ranges, in->count + 1, sizeof *in->ranges);
  in->ranges[in->count++] = (range){start, size, symbol};
}

static int compare_ranges(const void *left, const void *right) {
  const range *a = left;
  const range *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

static int compare_address(const void *address, const void *item) {
  uint64_t at = *(const uint64_t *)address;
  const range *candidate = item;
  return at < candidate->start ? -1 : at - candidate->start >= candidate->size;
}

static const char *symbol_at(const search *in, size_t sorted, uint64_t address) {
  const range *found = bsearch(&address, in->ranges, sorted, sizeof *found, compare_address);
  return found ? found->symbol : NULL;
}

/* In an object each method has a section that is named after it. */
static bool is_own_section(const secmpi_image *image, size_t index) {
  GElf_Shdr section;
  if (!gelf_getshdr(elf_getscn(image->elf, index), &section) || !(section.sh_flags & SHF_ALLOC))
    return false;
  const char *name = secmpi_image_section_name(image, &section);
  const char *symbol = strstr(name, "_Z");
  return strcmp(name, ".eh_frame") != 0 && !(symbol && is_binding(symbol));
}

static void read_relocations(search *in, Elf_Scn *at, const GElf_Shdr *section) {
  Elf *elf = in->image->elf;
  bool in_object = in->image->kind == SECMPI_IMAGE_OBJECT;
  GElf_Shdr table;
  if ((in_object && !is_own_section(in->image, section->sh_info)) ||
      !gelf_getshdr(elf_getscn(elf, section->sh_link), &table))
    return;
  Elf_Data *symbols = elf_getdata(elf_getscn(elf, section->sh_link), NULL);
  Elf_Data *entries = elf_getdata(at, NULL);
  GElf_Rela entry;
  for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
    GElf_Sym symbol;
    if (!gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
      continue;
    const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);
    if (!name || !is_of_interest(name))
      continue;
    uint64_t type = GELF_R_TYPE(entry.r_info);
    if (!in_object && (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT))
      add_range(in, entry.r_offset, 1, name);
    else if (in_object || !is_binding(name)) /* the others fill the bindings' own vtables */
      note_reference(in, name);
  }
}

/* Whether the four bytes after this one can be a distance from the instruction's end: a call, a
 * jump, a conditional jump or a RIP-relative operand. A chance match only adds a reference. */
static bool precedes_distance(const unsigned char *at) {
  return *at == 0xe8 || *at == 0xe9 || (*at & 0xc7) == 0x05 ||
         (at[-1] == 0x0f && (*at & 0xf0) == 0x80);
}

static void read_code(search *in, const GElf_Shdr *section, bool is_plt) {
  const unsigned char *code = in->image->bytes + section->sh_offset;
  bool is_fixed = in->image->header.e_type == ET_EXEC;
  size_t sorted = in->count;
  for (uint64_t i = 1; i + 5 <= section->sh_size; i++) {
    bool is_absolute = is_fixed && (code[i] & 0xf8) == 0xb8;
    if (!is_absolute && !precedes_distance(code + i))
      continue;
    int32_t value;
    memcpy(&value, code + i + 1, sizeof value);
    uint64_t here = section->sh_addr + i;
    const char *symbol = symbol_at(in, sorted, (is_absolute ? 0 : here + 5) + (uint64_t)value);
    if (!symbol)
      continue;
    uint64_t stub_size = section->sh_entsize == 8 ? 8 : 16;
    const char *holder = symbol_at(in, sorted, here);
    if (is_plt)
      add_range(in, here - i % stub_size, 1, symbol);
    else if (!holder || !is_binding(holder))
      note_reference(in, symbol);
  }
}

static void read_code_sections(search *in, bool plt) {
  if (!in->count)
    return;
  GElf_Shdr section;
  for (Elf_Scn *at = NULL; (at = elf_nextscn(in->image->elf, at)) && gelf_getshdr(at, &section);)
    if (section.sh_type == SHT_PROGBITS && section.sh_flags & SHF_EXECINSTR &&
        secmpi_text_starts(secmpi_image_section_name(in->image, &section), ".plt") == plt) {
      qsort(in->ranges, in->count, sizeof *in->ranges, compare_ranges);
      read_code(in, &section, plt);
    }
}

static void read_references(search *in) {
  const secmpi_image *image = in->image;
  GElf_Shdr section;
  for (Elf_Scn *at = NULL; (at = elf_nextscn(image->elf, at)) && gelf_getshdr(at, &section);)
    if (section.sh_type == SHT_RELA)
      read_relocations(in, at, &section);
  if (image->kind == SECMPI_IMAGE_OBJECT)
    return;
  for (size_t i = 0; i < image->symbol_count; i++)
    if (image->symbols[i].defined && image->symbols[i].size && is_binding(image->symbols[i].name))
      add_range(in, image->symbols[i].address, image->symbols[i].size, image->symbols[i].name);
  read_code_sections(in, true);
  read_code_sections(in, false);
}

/* By a class's name, or by COMM_WORLD and its kin, anywhere in a mangled name. */
static bool names_communicating_object(const char *symbol) {
  static const char names[] =
      "_Z*N?(K)3MPI*@(4Comm|@(Intra|Inter|Cart|raph)comm|COMM_|3Win|4File)*";
  return strstr(symbol, "3MPI") && fnmatch(names, symbol, FNM_EXTMATCH) == 0;
}

secmpi_bindings secmpi_bindings_find(const secmpi_image *image, bool read_code) {
  bool has_symbols = false;
  bool has_methods = false;
  for (size_t i = 0; i < image->symbol_count; i++) {
    const secmpi_symbol *symbol = &image->symbols[i];
    has_symbols |= is_binding(symbol->name);
    has_methods |= symbol->defined && secmpi_text_starts(symbol->name, "_ZNK3MPI");
  }
  bool is_readable = has_methods && !image->lacks_code && image->header.e_shoff &&
                     image->header.e_machine == EM_X86_64;
  search in = {.image = image, .found.present = has_symbols};
  if (read_code && is_readable)
    read_references(&in);
  else
    in.found.used = has_symbols;
  for (size_t i = 0; i < image->symbol_count && !in.found.holds_object; i++) {
    const char *name = image->symbols[i].name;
    in.found.holds_object =
        (in.found.used || !is_binding(name)) && names_communicating_object(name);
  }
  free(in.ranges);
  return in.found;
}
