#include "check/unit.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Only flags on these lists reach Clang. The rest do not change what is parsed, are GCC's alone,
 * write files, or load code. */
static const char *const flags_with_value[] = {
    "-I",        "-D",        "-U",       "-isystem",     "-iquote", "-idirafter", "-imacros",
    "-isysroot", "--sysroot", "-iprefix", "-iwithprefix", "-target", "-x",         NULL};
static const char *const flag_starts[] = {
    "-std=",   "--std=", "-stdlib=", "--target=", "--gcc-toolchain=", "-nostdinc", "-O",
    "-march=", "-mcpu=", "-mavx",    "-msse",     "-mssse",           "-mbmi",     "-mamx",
    "-Wp,-D",  "-Wp,-U", "-Wp,-I",   NULL};
static const char *const whole_flags[] = {"-ansi",
                                          "-pthread",
                                          "-fopenmp",
                                          "-fopenmp-simd",
                                          "-fexceptions",
                                          "-fno-exceptions",
                                          "-frtti",
                                          "-fno-rtti",
                                          "-fsigned-char",
                                          "-funsigned-char",
                                          "-fms-extensions",
                                          "-ffast-math",
                                          "-ffreestanding",
                                          "-fPIC",
                                          "-fpic",
                                          "-fchar8_t",
                                          "-fno-char8_t",
                                          "-fshort-wchar",
                                          "-fgnu89-inline",
                                          "-fblocks",
                                          "-fsized-deallocation",
                                          "-m32",
                                          "-m64",
                                          "-mfma",
                                          "-mf16c",
                                          "-maes",
                                          "-mpclmul",
                                          "-mvaes",
                                          "-mvpclmulqdq",
                                          "-msha",
                                          "-mpopcnt",
                                          "-mlzcnt",
                                          "-mgfni",
                                          "-mrdrnd",
                                          NULL};
static const char *const dropped_with_value[] = {"-o",      "-MF",          "-MT",         "-MQ",
                                                 "-MJ",     "-Xlinker",     "-Xassembler", "-mllvm",
                                                 "--param", "-include-pch", NULL};

secmpi_language secmpi_language_of(const char *path) {
  static const char *const c[] = {".c", ".h", NULL};
  static const char *const cxx[] = {".cc",  ".cpp", ".cxx", ".c++", ".cp", ".C",
                                    ".CPP", ".hh",  ".hpp", ".hxx", NULL};
  static const char *const other[] = {".f",   ".F",   ".for", ".f77", ".f90",
                                      ".F90", ".f95", ".F95", ".f03", ".F03",
                                      ".f08", ".F08", ".cu",  ".hip", NULL};
  const char *end = strrchr(secmpi_path_name(path), '.');
  return !end                            ? SECMPI_LANGUAGE_NONE
         : secmpi_text_among(end, c)     ? SECMPI_LANGUAGE_C
         : secmpi_text_among(end, cxx)   ? SECMPI_LANGUAGE_CXX
         : secmpi_text_among(end, other) ? SECMPI_LANGUAGE_OTHER
                                         : SECMPI_LANGUAGE_NONE;
}

secmpi_unit *secmpi_units_add(secmpi_units *units, const char *folder, const char *file) {
  char *path = secmpi_path_join(folder, file);
  units->items = secmpi_realloc(units->items, units->count + 1, sizeof *units->items);
  units->items[units->count] = (secmpi_unit){.file = secmpi_path_absolute(path),
                                             .folder = secmpi_text_copy(folder),
                                             .language = secmpi_language_of(file)};
  free(path);
  return &units->items[units->count++];
}

void secmpi_units_free(secmpi_units *units) {
  for (size_t i = 0; i < units->count; i++) {
    free(units->items[i].file);
    free(units->items[i].folder);
    secmpi_words_free(&units->items[i].flags);
  }
  free(units->items);
  *units = (secmpi_units){0};
}

/* Copies one word to `word` and returns what follows it, or NULL if a quote stays open. */
static const char *take_word(const char *at, char *word) {
  char quote = 0;
  for (; *at && (quote || !strchr(" \t\r\n", *at)); at++) {
    if (*at == quote)
      quote = 0;
    else if (!quote && (*at == '"' || *at == '\''))
      quote = *at;
    else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
      *word++ = *++at;
    else
      *word++ = *at;
  }
  *word = '\0';
  return quote ? NULL : at;
}

secmpi_result secmpi_command_split(const char *text, secmpi_words *words) {
  char *word = secmpi_alloc(strlen(text) + 1, 1);
  while (text && *(text += strspn(text, " \t\r\n")))
    if ((text = take_word(text, word)))
      secmpi_words_add(words, word);
  free(word);
  return text ? SECMPI_OK : secmpi_fail("a quote is not closed");
}

// NOLINTNEXTLINE(misc-no-recursion): response files nest, and `depth` bounds it.
static secmpi_result expand(const char *folder, const secmpi_words *words, secmpi_words *expanded,
                            int depth) {
  for (size_t i = 0; i < words->count; i++) {
    if (words->items[i][0] != '@') {
      secmpi_words_add(expanded, words->items[i]);
      continue;
    }
    if (depth == 16)
      return secmpi_fail("the response file %s includes itself", words->items[i] + 1);
    char *path = secmpi_path_join(folder, words->items[i] + 1);
    char *text = NULL;
    size_t length = 0;
    secmpi_words inner = {0};
    secmpi_result result = secmpi_path_read(path, &text, &length);
    if (!result.error)
      result =
          secmpi_command_split(text + (secmpi_text_starts(text, "\xef\xbb\xbf") ? 3 : 0), &inner);
    if (!result.error)
      result = expand(folder, &inner, expanded, depth + 1);
    secmpi_words_free(&inner);
    free(text);
    free(path);
    SECMPI_TRY(result);
  }
  return SECMPI_OK;
}

static bool is_launcher(const char *word) {
  static const char *const launchers[] = {"ccache", "sccache", "distcc", "icecc", "env", NULL};
  return secmpi_text_among(secmpi_path_name(word), launchers) ||
         (*word != '-' && word[strcspn(word, "=/")] == '=');
}

static void read_compiler(secmpi_unit *unit, const char *compiler) {
  static const char *const wrappers[] = {"secmpicc", "secmpicxx", NULL};
  const char *name = secmpi_path_name(compiler);
  char *real = *compiler == '/' ? realpath(compiler, NULL) : NULL;
  unit->lacks_plugin = !secmpi_text_among(name, wrappers) &&
                       !(real && secmpi_text_among(secmpi_path_name(real), wrappers));
  free(real);
  if (unit->language == SECMPI_LANGUAGE_C &&
      (strstr(name, "++") || strstr(name, "cxx") || secmpi_text_ends(name, "CC")))
    unit->language = SECMPI_LANGUAGE_CXX;
}

static bool loads_plugin(const char *flag) {
  static const char *const loaders[] = {"-fplugin=", "-fpass-plugin=", NULL};
  static const char *const names[] = {"secmpi", "libsecmpi", NULL};
  return secmpi_text_starts_any(flag, loaders) &&
         secmpi_text_starts_any(secmpi_path_name(strchr(flag, '=') + 1), names);
}

static void read_flag(secmpi_unit *unit, const char *flag, const char *value) {
  if (loads_plugin(flag)) {
    unit->lacks_plugin = false;
  } else if (secmpi_text_starts(flag, "-x")) {
    const char *language = value ? value : flag + 2;
    if (strcmp(language, "c") == 0 || strcmp(language, "c-header") == 0)
      unit->language = SECMPI_LANGUAGE_C;
    else if (secmpi_text_starts(language, "c++"))
      unit->language = SECMPI_LANGUAGE_CXX;
  } else if (value && strcmp(flag, "-include") == 0) {
    /* Past the driver, which would pick up another compiler's precompiled header beside it. */
    const char *words[] = {"-Xclang", flag, "-Xclang", value};
    for (size_t i = 0; i < SECMPI_COUNT_OF(words); i++)
      secmpi_words_add(&unit->flags, words[i]);
  } else if (secmpi_text_starts(flag, "-fopenmp=")) {
    secmpi_words_add(&unit->flags, "-fopenmp");
  } else if (secmpi_text_starts_any(flag, flags_with_value) ||
             secmpi_text_starts_any(flag, flag_starts) || secmpi_text_among(flag, whole_flags) ||
             (!value && secmpi_text_starts(flag, "-include"))) {
    secmpi_words_add(&unit->flags, flag);
    if (value)
      secmpi_words_add(&unit->flags, value);
  }
}

/* What follows -Xclang or -Xpreprocessor is read as if it stood alone. */
static const char *next_word(const secmpi_words *words, size_t *at) {
  static const char *const relays[] = {"-Xclang", "-Xpreprocessor", NULL};
  while (*at < words->count && secmpi_text_among(words->items[*at], relays))
    ++*at;
  return *at < words->count ? words->items[(*at)++] : NULL;
}

secmpi_result secmpi_unit_read_command(secmpi_unit *unit, const secmpi_words *command) {
  secmpi_words words = {0};
  secmpi_result result = expand(unit->folder, command, &words, 0);
  size_t at = 0;
  while (at + 1 < words.count && is_launcher(words.items[at]) && words.items[at + 1][0] != '-')
    at++;
  if (!result.error && at == words.count) {
    result = secmpi_fail("the command is empty");
  } else if (!result.error) {
    read_compiler(unit, words.items[at++]);
    for (const char *flag; (flag = next_word(&words, &at));) {
      bool has_value = secmpi_text_among(flag, flags_with_value) ||
                       secmpi_text_among(flag, dropped_with_value) || strcmp(flag, "-include") == 0;
      read_flag(unit, flag, has_value ? next_word(&words, &at) : NULL);
    }
  }
  secmpi_words_free(&words);
  return result;
}
