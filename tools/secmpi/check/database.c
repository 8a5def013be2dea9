#include "check/json.h"
#include "check/unit.h"

#include <stdlib.h>
#include <sys/stat.h>

static secmpi_result read_words(const json_t *entry, secmpi_words *words) {
  const json_t *arguments = json_object_get(entry, "arguments");
  const char *command = secmpi_json_member(entry, "command");
  if (!json_is_array(arguments))
    return command ? secmpi_command_split(command, words)
                   : secmpi_fail("it has neither \"arguments\" nor \"command\"");
  for (size_t i = 0; i < json_array_size(arguments); i++) {
    const char *word = json_string_value(json_array_get(arguments, i));
    if (!word)
      return secmpi_fail("argument %zu is not a string", i + 1);
    secmpi_words_add(words, word);
  }
  return SECMPI_OK;
}

static bool is_wanted(const secmpi_words *only, const char *folder, const char *file) {
  char *joined = secmpi_path_join(folder, file);
  char *path = secmpi_path_absolute(joined);
  bool wanted = !only->count || secmpi_words_have(only, path);
  free(path);
  free(joined);
  return wanted;
}

static secmpi_result read_entry(secmpi_units *units, const json_t *entry, const char *base,
                                const secmpi_words *only) {
  const char *directory = secmpi_json_member(entry, "directory");
  const char *file = secmpi_json_member(entry, "file");
  if (!directory || !file)
    return secmpi_fail("it lacks \"%s\"", file ? "directory" : "file");
  char *folder = secmpi_path_join(base, directory);
  secmpi_words words = {0};
  secmpi_result result = read_words(entry, &words);
  if (!result.error && is_wanted(only, folder, file))
    result = secmpi_unit_read_command(secmpi_units_add(units, folder, file), &words);
  secmpi_words_free(&words);
  free(folder);
  return result;
}

static secmpi_result read_entries(secmpi_units *units, const json_t *root, const char *path,
                                  const secmpi_words *only) {
  if (!json_is_array(root))
    return secmpi_fail("%s is not a list of compile commands", path);
  if (!json_array_size(root))
    return secmpi_fail("%s has no entries, so there is nothing to check", path);
  char *absolute = secmpi_path_absolute(path);
  char *base = secmpi_path_folder(absolute);
  secmpi_result result = SECMPI_OK;
  for (size_t i = 0; i < json_array_size(root) && !result.error; i++)
    if ((result = read_entry(units, json_array_get(root, i), base, only)).error)
      result = secmpi_fail("%s, entry %zu: %s", path, i + 1, result.error);
  free(base);
  free(absolute);
  return result;
}

secmpi_result secmpi_units_read_database(secmpi_units *units, const char *path,
                                         const secmpi_words *only) {
  struct stat status;
  char *file = stat(path, &status) == 0 && S_ISDIR(status.st_mode)
                   ? secmpi_path_join(path, "compile_commands.json")
                   : secmpi_text_copy(path);
  char *text = NULL;
  size_t length = 0;
  json_t *root = NULL;
  secmpi_result result = secmpi_path_read(file, &text, &length);
  if (result.error)
    result = secmpi_fail("%s; 'cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON' or 'bear -- make' writes "
                         "the compile commands",
                         result.error);
  if (!result.error)
    result = secmpi_json_parse(text, length, file, &root);
  if (!result.error)
    result = read_entries(units, root, file, only);
  json_decref(root);
  free(text);
  free(file);
  return result;
}
