/* The results as Markdown, beside the published findings. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

static void write_processor(FILE *out) {
  FILE *info = fopen("/proc/cpuinfo", "re");
  const char *name = NULL;
  char line[256];
  while (info && !name && fgets(line, sizeof line, info))
    if (strstr(line, "model name") == line)
      name = strstr(line, ": ");
  fprintf(out, "- Processor: `%.*s`\n", name ? (int)strcspn(name + 2, "`\n") : 7,
          name ? name + 2 : "unknown");
  if (info)
    fclose(info);
}

static void write_setting(FILE *out, const study_results *results) {
  write_processor(out);
  const char *obstacle = study_obstacle(CIPHER_TABLE, MODE_OPENMP);
  if (obstacle)
    fprintf(out, "- openmp: not run: %s\n", obstacle);
  else
    fprintf(out, "- openmp: %d threads\n", study_openmp_threads());
  fprintf(out, "- mpi: %d ranks, with the scatter and the gather through secmpi\n", results->ranks);
  obstacle = study_obstacle(CIPHER_TABLE, MODE_CUDA);
  if (obstacle)
    fprintf(out, "- cuda: not run: %s\n", obstacle);
#ifdef STUDY_WITH_CUDA
  else
    fprintf(out, "- cuda: `%s`, %d threads a block, with the copies to and from it\n",
            study_cuda_device(), results->cuda_threads);
#endif
}

static void write_row(FILE *out, const study_results *results, study_cipher cipher,
                      study_mode mode) {
  fprintf(out, "| %s | %s |", study_cipher_names[cipher], study_mode_names[mode]);
  for (int size = 0; size < results->sizes; size++) {
    double seconds = results->seconds[cipher][mode][size];
    double shown = seconds < 0.9995 ? 1000 * seconds : seconds;
    fprintf(out, " %.3g %s", shown, shown > seconds ? "ms" : "s");
    if (mode != MODE_SERIAL)
      fprintf(out, " (%.3gx)", results->seconds[cipher][MODE_SERIAL][size] / seconds);
    fputs(" |", out);
  }
  fputc('\n', out);
}

static void write_times(FILE *out, const study_results *results) {
  fputs("\nTime, and speed-up over the same cipher's serial mode:\n\n| Cipher | Mode |", out);
  for (int size = 0; size < results->sizes; size++)
    fprintf(out, " %s |", study_sizes[size].name);
  fputs("\n|---|---|", out);
  for (int size = 0; size < results->sizes; size++)
    fputs("--:|", out);
  fputc('\n', out);
  for (study_cipher cipher = 0; cipher < CIPHER_COUNT; cipher++)
    for (study_mode mode = 0; mode < MODE_COUNT; mode++)
      if (results->seconds[cipher][mode][0] > 0)
        write_row(out, results, cipher, mode);
}

static double at_largest(const study_results *results, study_cipher cipher, study_mode mode) {
  return results->seconds[cipher][mode][results->sizes - 1];
}

static void write_saving(FILE *out, const char *finding, const study_results *results,
                         study_cipher before, study_cipher after, study_mode mode) {
  if (at_largest(results, before, mode) > 0)
    fprintf(out, "| %s | %.1f%% |\n", finding,
            100 * (1 - at_largest(results, after, mode) / at_largest(results, before, mode)));
  else
    fprintf(out, "| %s | not measured |\n", finding);
}

static void write_winner(FILE *out, const char *finding, const study_results *results,
                         study_cipher cipher) {
  study_mode best = MODE_SERIAL;
  for (study_mode mode = 0; mode < MODE_COUNT; mode++) {
    double seconds = at_largest(results, cipher, mode);
    if (seconds > 0 && seconds < at_largest(results, cipher, best))
      best = mode;
  }
  fprintf(out, "| %s | %s%s |\n", finding, study_mode_names[best],
          at_largest(results, cipher, MODE_CUDA) > 0 ? "" : ", of the CPU modes");
}

void study_write_report(FILE *out, const study_results *results) {
  fputs("# The AES study: results\n\nWritten by `aes-study --bench`.\n\n", out);
  write_setting(out, results);
  write_times(out, results);
  fprintf(out, "\n| Finding | Pousa, Sanz and De Giusti | Here, at %s |\n|---|---|---|\n",
          study_sizes[results->sizes - 1].name);
  write_saving(out, "Tables cut CPU time by | about 99%", results, CIPHER_COMPUTE, CIPHER_TABLE,
               MODE_SERIAL);
  write_saving(out, "Tables cut GPU time by | 56% to 62%", results, CIPHER_COMPUTE, CIPHER_TABLE,
               MODE_CUDA);
  write_winner(out, "Fastest for the computing form | the GPU", results, CIPHER_COMPUTE);
  write_winner(out, "Fastest for the table form | a cluster", results, CIPHER_TABLE);
  write_saving(out, "AES instructions cut the tables' CPU time by | not compared", results,
               CIPHER_TABLE, CIPHER_HARDWARE, MODE_SERIAL);
  fputs("\n![Throughput of each cipher and mode, by size](" STUDY_PLOT_FILE ")\n", out);
}
