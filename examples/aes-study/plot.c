/* The results as SVG: throughput by size, one panel for each cipher, on one logarithmic scale. */
#include "bench.h"

#include <math.h>

enum { LEFT = 70, TOP = 64, PANEL_WIDTH = 270, PANEL_HEIGHT = 280, GAP = 20, BOTTOM = 40 };
enum { WIDTH = LEFT + CIPHER_COUNT * (PANEL_WIDTH + GAP), HEIGHT = TOP + PANEL_HEIGHT + BOTTOM };

/* The lines differ in more than colour. */
static const char *const colours[MODE_COUNT] = {"#555555", "#0072b2", "#d55e00", "#009e73"};
static const char *const dashes[MODE_COUNT] = {"none", "8 3", "2 3", "10 3 2 3"};

/* Powers of ten of MiB/s. */
typedef struct {
  int lowest, highest;
} scale;

static double decades(const study_results *results, int cipher, int mode, int size) {
  return log10((double)study_sizes[size].bytes / MIB / results->seconds[cipher][mode][size]);
}

static scale fit_scale(const study_results *results) {
  double lowest = INFINITY, highest = -INFINITY;
  for (int cipher = 0; cipher < CIPHER_COUNT; cipher++)
    for (int mode = 0; mode < MODE_COUNT; mode++)
      for (int size = 0; size < results->sizes && results->seconds[cipher][mode][0] > 0; size++) {
        lowest = fmin(lowest, decades(results, cipher, mode, size));
        highest = fmax(highest, decades(results, cipher, mode, size));
      }
  return (scale){(int)floor(lowest), (int)floor(highest) + 1};
}

static double y_of(scale axis, double value) {
  return TOP + PANEL_HEIGHT * (axis.highest - value) / (axis.highest - axis.lowest);
}

static double x_of(const study_results *results, int cipher, int size) {
  return LEFT + cipher * (PANEL_WIDTH + GAP) + PANEL_WIDTH * (size + 0.5) / results->sizes;
}

static void write_series(FILE *out, const study_results *results, scale axis, int cipher,
                         int mode) {
  fprintf(out, "<polyline fill='none' stroke='%s' stroke-dasharray='%s' stroke-width='2' points='",
          colours[mode], dashes[mode]);
  for (int size = 0; size < results->sizes; size++)
    fprintf(out, "%.1f,%.1f ", x_of(results, cipher, size),
            y_of(axis, decades(results, cipher, mode, size)));
  fputs("'/>\n", out);
  for (int size = 0; size < results->sizes; size++)
    fprintf(out, "<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>\n", x_of(results, cipher, size),
            y_of(axis, decades(results, cipher, mode, size)), colours[mode]);
}

static void write_panel(FILE *out, const study_results *results, scale axis, int cipher) {
  int left = LEFT + cipher * (PANEL_WIDTH + GAP);
  fprintf(out, "<text x='%d' y='%d' font-weight='bold'>%s</text>\n", left + PANEL_WIDTH / 2,
          TOP - 10, study_cipher_names[cipher]);
  for (int decade = axis.lowest; decade <= axis.highest; decade++) {
    double y = y_of(axis, decade);
    fprintf(out, "<path d='M%d %.1fh%d' stroke='#dddddd'/>\n", left, y, PANEL_WIDTH);
    if (cipher == 0)
      fprintf(out, "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", left - 8, y + 4,
              pow(10, decade));
  }
  for (int size = 0; size < results->sizes; size++)
    fprintf(out, "<text x='%.1f' y='%d' font-size='11'>%s</text>\n", x_of(results, cipher, size),
            TOP + PANEL_HEIGHT + 20, study_sizes[size].name);
  for (int mode = 0; mode < MODE_COUNT; mode++)
    if (results->seconds[cipher][mode][0] > 0)
      write_series(out, results, axis, cipher, mode);
}

static void write_legend(FILE *out, const study_results *results) {
  enum { ENTRY_WIDTH = 110 };
  int x = WIDTH - MODE_COUNT * ENTRY_WIDTH;
  for (int mode = 0; mode < MODE_COUNT; mode++) {
    if (results->seconds[CIPHER_TABLE][mode][0] == 0)
      continue;
    fprintf(out, "<path d='M%d 20h34' stroke='%s' stroke-dasharray='%s' stroke-width='2'/>\n", x,
            colours[mode], dashes[mode]);
    fprintf(out, "<text x='%d' y='24' text-anchor='start'>%s</text>\n", x + 40,
            study_mode_names[mode]);
    x += ENTRY_WIDTH;
  }
}

void study_write_plot(FILE *out, const study_results *results) {
  fprintf(out,
          "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
          "font-family='sans-serif' font-size='13' text-anchor='middle'>\n"
          "<rect width='100%%' height='100%%' fill='white'/>\n"
          "<text x='%d' y='24' text-anchor='start' font-size='15'>AES-128-CTR, in MiB/s (higher is "
          "faster)</text>\n",
          WIDTH, HEIGHT, WIDTH, HEIGHT, LEFT);
  write_legend(out, results);
  scale axis = fit_scale(results);
  for (int cipher = 0; cipher < CIPHER_COUNT; cipher++)
    write_panel(out, results, axis, cipher);
  fputs("</svg>\n", out);
}
