#include "check/baseline.h"

#include "base/memory.h"
#include "check/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char format_name[] = "secmpi-baseline";

static void add_entry(secmpi_baseline *baseline, secmpi_rule rule, const char *file,
                      const char *name, const char *reason, size_t count) {
  baseline->entries =
      secmpi_realloc(baseline->entries, baseline->count + 1, sizeof *baseline->entries);
  baseline->entries[baseline->count++] = (secmpi_baseline_entry){
      rule, secmpi_text_copy(file), secmpi_text_copy(name), secmpi_text_copy(reason), count};
}

static secmpi_result parse_entry(secmpi_baseline *baseline, json_t *item) {
  const char *rule_name = NULL;
  const char *file = NULL;
  const char *name = NULL;
  const char *reason = NULL;
  json_int_t count = 0;
  json_error_t error;
  secmpi_rule rule;
  if (json_unpack_ex(item, &error, JSON_STRICT, "{s:s, s:s, s:s, s:I, s?s}", "rule", &rule_name,
                     "file", &file, "name", &name, "count", &count, "reason", &reason) != 0)
    return secmpi_fail("%s; an entry has the texts rule, file and name, a count, and may have a "
                       "reason",
                       error.text);
  if (!secmpi_rule_find(rule_name, &rule))
    return secmpi_fail("there is no rule '%s'", rule_name);
  if (count < 1)
    return secmpi_fail("the count must be at least 1");
  add_entry(baseline, rule, file, name, reason, (size_t)count);
  return SECMPI_OK;
}

static secmpi_result parse_document(secmpi_baseline *baseline, json_t *root, const char *title) {
  const char *format = secmpi_json_member(root, "format");
  if (!format || strcmp(format, format_name) != 0)
    return secmpi_fail("%s is not a baseline: it lacks \"format\": \"%s\"", title, format_name);
  if (json_number_value(json_object_get(root, "version")) != SECMPI_BASELINE_VERSION)
    return secmpi_fail("%s does not have \"version\": %d, the only one that this secmpi reads",
                       title, SECMPI_BASELINE_VERSION);
  json_t *list = json_object_get(root, "accepted");
  if (!json_is_array(list))
    return secmpi_fail("%s lacks the list \"accepted\"", title);
  for (size_t i = 0; i < json_array_size(list); i++) {
    secmpi_result result = parse_entry(baseline, json_array_get(list, i));
    if (result.error)
      return secmpi_fail("%s, entry %zu: %s", title, i + 1, result.error);
  }
  return SECMPI_OK;
}

secmpi_result secmpi_baseline_parse(secmpi_baseline *baseline, const char *text, size_t length,
                                    const char *title) {
  *baseline = (secmpi_baseline){0};
  json_t *root = NULL;
  SECMPI_TRY(secmpi_json_parse(text, length, title, &root));
  secmpi_result result = parse_document(baseline, root, title);
  json_decref(root);
  if (result.error)
    secmpi_baseline_free(baseline);
  return result;
}

void secmpi_baseline_free(secmpi_baseline *baseline) {
  for (size_t i = 0; i < baseline->count; i++) {
    free(baseline->entries[i].file);
    free(baseline->entries[i].name);
    free(baseline->entries[i].reason);
  }
  free(baseline->entries);
  *baseline = (secmpi_baseline){0};
}

static secmpi_result read_baseline(secmpi_baseline *baseline, const char *path) {
  char *text = NULL;
  size_t length = 0;
  SECMPI_TRY(secmpi_path_read(path, &text, &length));
  secmpi_result result = secmpi_baseline_parse(baseline, text, length, path);
  free(text);
  return result;
}

/* How the baseline at `path` spells a file. */
static char *spell(const char *path, const char *file) {
  char *absolute = secmpi_path_absolute(path);
  char *folder = secmpi_path_folder(absolute);
  char *relative = secmpi_path_relative(folder, file);
  json_t *mended = secmpi_json_text(relative);
  char *spelling = secmpi_text_copy(json_string_value(mended));
  json_decref(mended);
  free(relative);
  free(folder);
  free(absolute);
  return spelling;
}

/* Skips entries whose count is used up. */
static secmpi_baseline_entry *find_entry(const secmpi_baseline *baseline,
                                         const secmpi_finding *finding, const char *file) {
  for (size_t i = 0; i < baseline->count; i++) {
    secmpi_baseline_entry *entry = &baseline->entries[i];
    if (entry->count && entry->rule == finding->rule && strcmp(entry->file, file) == 0 &&
        strcmp(entry->name, finding->name) == 0)
      return entry;
  }
  return NULL;
}

/* An entry for a file that this run did not look at may still be needed. */
static void note_stale(const secmpi_baseline *baseline, const char *path, secmpi_report *report) {
  secmpi_words checked = {0};
  for (size_t i = 0; i < report->checked.count; i++)
    secmpi_words_take(&checked, spell(path, report->checked.items[i]));
  for (size_t i = 0; i < baseline->count; i++) {
    const secmpi_baseline_entry *entry = &baseline->entries[i];
    if (entry->count && secmpi_words_have(&checked, entry->file))
      secmpi_report_add(report, SECMPI_RULE_STALE_BASELINE, path, entry->name,
                        "%s has %zu fewer of %s%s%s than are accepted here", entry->file,
                        entry->count, secmpi_rules[entry->rule].name, *entry->name ? " " : "",
                        entry->name);
  }
  secmpi_words_free(&checked);
}

secmpi_result secmpi_baseline_apply(const char *path, secmpi_report *report) {
  secmpi_baseline baseline;
  SECMPI_TRY(read_baseline(&baseline, path));
  for (size_t i = 0; i < report->count; i++) {
    secmpi_finding *finding = &report->findings[i];
    char *file = spell(path, finding->file);
    secmpi_baseline_entry *entry = finding->accepted ? NULL : find_entry(&baseline, finding, file);
    free(file);
    if (!entry)
      continue;
    entry->count--;
    finding->accepted = secmpi_text_copy(entry->reason ? entry->reason : "in the baseline");
    finding->by_baseline = true;
  }
  note_stale(&baseline, path, report);
  secmpi_baseline_free(&baseline);
  return SECMPI_OK;
}

static json_t *to_json(const secmpi_baseline *baseline) {
  json_t *list = json_array();
  for (size_t i = 0; i < baseline->count; i++) {
    const secmpi_baseline_entry *entry = &baseline->entries[i];
    json_array_append_new(list, json_pack("{s:s, s:s, s:o, s:I, s:s*}", "rule",
                                          secmpi_rules[entry->rule].name, "file", entry->file,
                                          "name", secmpi_json_text(entry->name), "count",
                                          (json_int_t)entry->count, "reason", entry->reason));
  }
  return json_pack("{s:s, s:i, s:o}", "format", format_name, "version", SECMPI_BASELINE_VERSION,
                   "accepted", list);
}

static secmpi_result replace_file(const char *path, const json_t *document) {
  char *draft = secmpi_text_format("%s.%d.tmp", path, (int)getpid());
  FILE *file = fopen(draft, "wxe");
  bool written = file && json_dumpf(document, file, JSON_INDENT(2)) == 0 && fputc('\n', file) > 0;
  if (file)
    written = fclose(file) == 0 && written && rename(draft, path) == 0;
  secmpi_result result =
      written ? SECMPI_OK : secmpi_fail("cannot write %s: %s", path, strerror(errno));
  if (file && !written)
    (void)unlink(draft);
  free(draft);
  return result;
}

secmpi_result secmpi_baseline_write(const char *path, const secmpi_report *report) {
  secmpi_baseline old = {0};
  secmpi_baseline new = {0};
  secmpi_result result = access(path, F_OK) == 0 ? read_baseline(&old, path) : SECMPI_OK;
  if (result.error)
    return secmpi_fail("%s; it was left as it is", result.error);
  for (size_t i = 0; i < report->count; i++) {
    const secmpi_finding *finding = &report->findings[i];
    if (finding->accepted || secmpi_rules[finding->rule].note)
      continue;
    char *file = spell(path, finding->file);
    secmpi_baseline_entry *same = find_entry(&new, finding, file);
    const secmpi_baseline_entry *before = find_entry(&old, finding, file);
    if (same)
      same->count++;
    else
      add_entry(&new, finding->rule, file, finding->name, before ? before->reason : NULL, 1);
    free(file);
  }
  json_t *document = to_json(&new);
  result = replace_file(path, document);
  json_decref(document);
  secmpi_baseline_free(&old);
  secmpi_baseline_free(&new);
  return result;
}
