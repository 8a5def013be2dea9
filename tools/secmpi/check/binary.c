#include "check/binary.h"

#include "check/judge.h"
#include "preload.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(Elf *elf, const char *magic) {
  size_t size = 0;
  const char *bytes = elf_rawfile(elf, &size);
  return bytes && size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static secmpi_result not_elf(Elf *elf, const char *title) {
  if (starts_with(elf, "BC\xc0\xde"))
    return secmpi_fail("%s is LLVM bitcode; check its source or the linked program", title);
  if (starts_with(elf, "!<thin>"))
    return secmpi_fail("%s is a thin archive; check the objects that it lists", title);
  if (starts_with(elf, "#!"))
    return secmpi_fail("%s is a script; check the programs and libraries that it starts", title);
  if (starts_with(elf, ELFMAG))
    return secmpi_fail("%s is cut short or damaged: cannot read its ELF header", title);
  return secmpi_fail("%s is neither a C or C++ source nor an ELF binary or archive", title);
}

static secmpi_result check_object(secmpi_report *report, secmpi_image *object, const char *member,
                                  bool preloaded) {
  secmpi_result result = SECMPI_OK;
  if (secmpi_image_defines(object, "__gnu_lto_slim"))
    result = secmpi_fail("%s holds only GCC's intermediate code; check the linked program",
                         object->path);
  else
    secmpi_judge_object(report, object, member, preloaded);
  secmpi_image_close(object);
  return result;
}

/* Takes over `elf`. */
static secmpi_result check_member(secmpi_report *report, Elf *elf, const char *path,
                                  const char *member, bool preloaded) {
  secmpi_image object;
  secmpi_result result;
  if (elf_kind(elf) != ELF_K_ELF) {
    result = not_elf(elf, path);
    (void)elf_end(elf);
  } else if (!(result = secmpi_image_read(&object, elf, path)).error) {
    result = check_object(report, &object, member, preloaded);
  }
  return result.error ? secmpi_fail("the member %s of %s", member, result.error) : SECMPI_OK;
}

/* libelf takes a cut between two members for the end; the archive's index still names the rest. */
static secmpi_result check_archive_end(Elf *archive, const char *path, size_t end) {
  size_t size = 0;
  size_t count = 0;
  (void)elf_rawfile(archive, &size);
  bool is_whole = end == size || end + 1 == size;
  const Elf_Arsym *index = elf_getarsym(archive, &count);
  for (size_t i = 0; index && i < count; i++)
    is_whole &= index[i].as_off < size;
  return is_whole ? SECMPI_OK : secmpi_fail("%s is cut short or damaged", path);
}

static secmpi_result check_archive(secmpi_report *report, Elf *archive, const char *path,
                                   bool preloaded) {
  size_t end = SARMAG;
  Elf *elf = NULL;
  for (Elf_Cmd next = ELF_C_READ_MMAP; (elf = elf_begin(-1, next, archive));) {
    const Elf_Arhdr *header = elf_getarhdr(elf);
    char *member = secmpi_text_copy(header && header->ar_name ? header->ar_name : "/");
    end = (size_t)elf_getbase(elf) + (header ? (size_t)header->ar_size : 0);
    next = elf_next(elf);
    secmpi_result result = SECMPI_OK;
    if (member[0] == '/') /* the index, or the table of long names */
      (void)elf_end(elf);
    else
      result = check_member(report, elf, path, member, preloaded);
    free(member);
    SECMPI_TRY(result);
  }
  return check_archive_end(archive, path, end);
}

static secmpi_result preload(secmpi_report *report, secmpi_process *process) {
  const secmpi_image *first = &process->items[0].image;
  secmpi_image runtime;
  SECMPI_TRY(secmpi_preload_open_runtime(&runtime));
  const char *obstacle =
      first->kind == SECMPI_IMAGE_PROGRAM ? secmpi_preload_obstacle(first, &runtime) : NULL;
  if (obstacle) {
    secmpi_report_add(report, SECMPI_RULE_PRELOAD_IGNORED, first->path, "",
                      "%s %s, so 'secmpi run' refuses it", secmpi_path_name(first->path), obstacle);
    secmpi_image_close(&runtime);
  } else {
    secmpi_process_add(process, &runtime, 0);
  }
  return SECMPI_OK;
}

static secmpi_result check_linked(secmpi_report *report, const secmpi_image *image,
                                  bool preloaded) {
  secmpi_process process = {0};
  secmpi_process_add(&process, image, 0);
  secmpi_result result = preloaded ? preload(report, &process) : SECMPI_OK;
  if (!result.error)
    result = secmpi_process_load(&process);
  if (!result.error)
    secmpi_judge_process(report, &process);
  secmpi_process_free(&process);
  return result;
}

secmpi_result secmpi_check_binary(secmpi_report *report, const char *path, bool preloaded) {
  Elf *elf = NULL;
  SECMPI_TRY(secmpi_image_map(path, &elf));
  if (elf_kind(elf) == ELF_K_ELF) {
    secmpi_image image;
    SECMPI_TRY(secmpi_image_read(&image, elf, path));
    SECMPI_TRY(image.kind == SECMPI_IMAGE_OBJECT ? check_object(report, &image, NULL, preloaded)
                                                 : check_linked(report, &image, preloaded));
  } else {
    secmpi_result result = elf_kind(elf) == ELF_K_AR ? check_archive(report, elf, path, preloaded)
                                                     : not_elf(elf, path);
    (void)elf_end(elf);
    SECMPI_TRY(result);
  }
  secmpi_report_checked(report, path);
  return SECMPI_OK;
}
