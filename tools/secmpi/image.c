#include "image.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static secmpi_result damaged(const secmpi_image *image, const char *part) {
  return secmpi_fail("%s is cut short or damaged: cannot read its %s", image->path, part);
}

static bool within(const secmpi_image *image, uint64_t offset, uint64_t size) {
  return offset <= image->size && size <= image->size - offset;
}

static const char *string_at(const secmpi_image *image, uint64_t offset) {
  if (offset >= image->size || !memchr(image->bytes + offset, 0, image->size - offset))
    return NULL;
  return (const char *)image->bytes + offset;
}

/* Copies where the file's own bytes are misaligned or of the other byte order. */
static Elf_Data *table_at(const secmpi_image *image, uint64_t offset, uint64_t size,
                          Elf_Type type) {
  if (!within(image, offset, size))
    return NULL;
  return elf_getdata_rawchunk(image->elf, (int64_t)offset, size, type);
}

/* The file's size if no segment holds the address. */
static uint64_t offset_of(const secmpi_image *image, uint64_t address) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
      return segment.p_offset + (address - segment.p_vaddr);
  return image->size;
}

static secmpi_result read_symbols(secmpi_image *image, Elf_Data *table, uint64_t names,
                                  bool dynamic) {
  if (!table)
    return damaged(image, "symbols");
  size_t count = table->d_size / gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT);
  image->symbols =
      secmpi_realloc(image->symbols, image->symbol_count + count, sizeof *image->symbols);
  for (size_t i = 1; i < count; i++) {
    GElf_Sym symbol;
    const char *name = NULL;
    if (!gelf_getsym(table, (int)i, &symbol) || !(name = string_at(image, names + symbol.st_name)))
      return damaged(image, "symbols");
    if (*name && GELF_ST_TYPE(symbol.st_info) != STT_FILE)
      image->symbols[image->symbol_count++] =
          (secmpi_symbol){.name = name,
                          .address = symbol.st_value,
                          .size = symbol.st_size,
                          .defined = symbol.st_shndx != SHN_UNDEF,
                          .local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                          .dynamic = dynamic};
  }
  return SECMPI_OK;
}

static secmpi_result read_sections(secmpi_image *image) {
  const GElf_Ehdr *header = &image->header;
  uint64_t table_size = (uint64_t)SECMPI_MAX(header->e_shnum, 1) * header->e_shentsize;
  if (header->e_shoff ? !within(image, header->e_shoff, table_size) : header->e_type == ET_REL)
    return damaged(image, "section table");
  for (Elf_Scn *at = NULL; (at = elf_nextscn(image->elf, at));) {
    GElf_Shdr section;
    GElf_Shdr names;
    if (!gelf_getshdr(at, &section) ||
        (section.sh_type != SHT_NOBITS && !within(image, section.sh_offset, section.sh_size)))
      return damaged(image, "sections");
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM)
      continue;
    if (!gelf_getshdr(elf_getscn(image->elf, section.sh_link), &names))
      return damaged(image, "symbols");
    SECMPI_TRY(
        read_symbols(image, elf_getdata(at, NULL), names.sh_offset, section.sh_type == SHT_DYNSYM));
  }
  return SECMPI_OK;
}

static uint64_t dynamic_value(Elf_Data *table, int64_t tag) {
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(table, i, &entry) && entry.d_tag != DT_NULL; i++)
    if (entry.d_tag == tag)
      return entry.d_un.d_val;
  return 0;
}

/* Without a section table nothing states how many symbols there are, but linkers put another of
 * the loader's tables right after them. */
static secmpi_result read_symbols_without_sections(secmpi_image *image, Elf_Data *table,
                                                   uint64_t names) {
  static const int64_t followers[] = {DT_STRTAB, DT_VERSYM, DT_HASH, DT_GNU_HASH};
  uint64_t start = dynamic_value(table, DT_SYMTAB);
  uint64_t end = UINT64_MAX;
  for (size_t i = 0; i < SECMPI_COUNT_OF(followers); i++) {
    uint64_t address = dynamic_value(table, followers[i]);
    if (address > start && address < end)
      end = address;
  }
  return read_symbols(image, table_at(image, offset_of(image, start), end - start, ELF_T_SYM),
                      names, true);
}

static secmpi_result read_dynamic(secmpi_image *image, const GElf_Phdr *segment) {
  Elf_Data *table = table_at(image, segment->p_offset, segment->p_filesz, ELF_T_DYN);
  if (!table || !segment->p_filesz)
    return damaged(image, "dynamic section");
  uint64_t names = offset_of(image, dynamic_value(table, DT_STRTAB));
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(table, i, &entry) && entry.d_tag != DT_NULL; i++) {
    const char *needed = NULL;
    const char **field = entry.d_tag == DT_NEEDED    ? &needed
                         : entry.d_tag == DT_SONAME  ? &image->soname
                         : entry.d_tag == DT_RPATH   ? &image->rpath
                         : entry.d_tag == DT_RUNPATH ? &image->runpath
                                                     : NULL;
    if (field && !(*field = string_at(image, names + entry.d_un.d_val)))
      return damaged(image, "dynamic section");
    if (needed)
      secmpi_words_add(&image->needed, needed);
  }
  bool is_program = image->interpreter && !image->soname;
  if (is_program || dynamic_value(table, DT_FLAGS_1) & DF_1_PIE)
    image->kind = SECMPI_IMAGE_PROGRAM;
  return image->header.e_shoff ? SECMPI_OK : read_symbols_without_sections(image, table, names);
}

static secmpi_result read_segments(secmpi_image *image) {
  const GElf_Ehdr *header = &image->header;
  if (!header->e_phnum ||
      !within(image, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize))
    return damaged(image, "segments");
  GElf_Phdr dynamic = {0};
  for (int i = 0; i < header->e_phnum; i++) {
    GElf_Phdr segment;
    if (!gelf_getphdr(image->elf, i, &segment) ||
        (segment.p_filesz && !within(image, segment.p_offset, segment.p_filesz)))
      return damaged(image, "segments");
    if (segment.p_type == PT_INTERP)
      image->interpreter = string_at(image, segment.p_offset);
    if (segment.p_type == PT_DYNAMIC)
      dynamic = segment;
  }
  return dynamic.p_type ? read_dynamic(image, &dynamic) : SECMPI_OK;
}

static secmpi_result read_parts(secmpi_image *image) {
  image->bytes = (const unsigned char *)elf_rawfile(image->elf, &image->size);
  if (!image->bytes || !gelf_getehdr(image->elf, &image->header))
    return damaged(image, "ELF header");
  unsigned type = image->header.e_type;
  if (type != ET_REL && type != ET_EXEC && type != ET_DYN)
    return secmpi_fail("%s is an ELF file, but no object, library or program", image->path);
  image->kind = type == ET_REL    ? SECMPI_IMAGE_OBJECT
                : type == ET_EXEC ? SECMPI_IMAGE_PROGRAM
                                  : SECMPI_IMAGE_LIBRARY;
  SECMPI_TRY(read_sections(image));
  return type == ET_REL ? SECMPI_OK : read_segments(image);
}

secmpi_result secmpi_image_read(secmpi_image *image, Elf *elf, const char *path) {
  *image = (secmpi_image){.path = secmpi_text_copy(path), .elf = elf};
  struct stat status;
  if (stat(path, &status) == 0) {
    image->device = status.st_dev;
    image->inode = status.st_ino;
  }
  secmpi_result result = read_parts(image);
  if (result.error)
    secmpi_image_close(image);
  return result;
}

secmpi_result secmpi_image_map(const char *path, Elf **elf) {
  (void)elf_version(EV_CURRENT);
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return secmpi_fail("cannot read %s: %s", path, strerror(errno));
  struct stat status;
  secmpi_result result = SECMPI_OK;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
    result = secmpi_fail("%s is not a regular file", path);
  else if (!(*elf = elf_begin(file, ELF_C_READ_MMAP, NULL)))
    result = secmpi_fail("%s is cut short or damaged: %s", path, elf_errmsg(-1));
  else if (elf_kind(*elf) != ELF_K_NONE)
    (void)elf_cntl(*elf, ELF_C_FDREAD);
  (void)close(file);
  return result;
}

secmpi_result secmpi_image_open(secmpi_image *image, const char *path) {
  Elf *elf = NULL;
  SECMPI_TRY(secmpi_image_map(path, &elf));
  return secmpi_image_read(image, elf, path);
}

void secmpi_image_close(secmpi_image *image) {
  (void)elf_end(image->elf);
  secmpi_words_free(&image->needed);
  free(image->symbols);
  free(image->path);
  *image = (secmpi_image){0};
}

bool secmpi_image_same_machine(const secmpi_image *a, const secmpi_image *b) {
  return a->header.e_machine == b->header.e_machine &&
         a->header.e_ident[EI_CLASS] == b->header.e_ident[EI_CLASS] &&
         a->header.e_ident[EI_DATA] == b->header.e_ident[EI_DATA];
}

const char *secmpi_image_section_name(const secmpi_image *image, const GElf_Shdr *section) {
  size_t names = 0;
  const char *name = elf_getshdrstrndx(image->elf, &names) == 0
                         ? elf_strptr(image->elf, names, section->sh_name)
                         : NULL;
  return name ? name : "";
}

bool secmpi_image_defines(const secmpi_image *image, const char *name) {
  for (size_t i = 0; i < image->symbol_count; i++)
    if (image->symbols[i].defined && strcmp(image->symbols[i].name, name) == 0)
      return true;
  return false;
}

/* The text comes in two parts so that this command does not find it in itself. */
static bool has_text(const secmpi_image *image, const char *start, const char *end) {
  char *text = secmpi_text_format("%s%s", start, end);
  bool found = memmem(image->bytes, image->size, text, strlen(text)) != NULL;
  free(text);
  return found;
}

bool secmpi_image_holds_mpi(const secmpi_image *image) {
  if (secmpi_image_defines(image, "PMPI_Init"))
    return true;
  /* Whatever imports MPI's start-up uses a library outside itself. */
  for (size_t i = 0; i < image->symbol_count; i++) {
    const char *name = image->symbols[i].name;
    if (!image->symbols[i].defined && strcmp(name + (*name == 'P'), "MPI_Init") == 0)
      return false;
  }
  /* Messages and variable names of Open MPI, and of MPICH and its offspring. */
  return (has_text(image, "ompi_mpi", "_init: ") && has_text(image, "MPI_ERR", "_TRUNCATE")) ||
         (has_text(image, "MPIR_CVAR", "_BCAST") && has_text(image, "MPIR_CVAR", "_ALLREDUCE"));
}
