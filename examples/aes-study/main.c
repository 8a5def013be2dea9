/* The command line of aes-study. */
#include "bench.h"

#include <ctype.h>
#include <getopt.h>
#include <openssl/crypto.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: aes-study --cipher CIPHER --mode MODE --key HEX --iv HEX IN OUT\n"
    "       aes-study --cipher CIPHER --mode MODE --time BYTES\n"
    "       aes-study --bench [--out FOLDER] [--ranks N] [--sizes N]\n"
    "\n"
    "AES-128 in counter mode, for study only: do not protect real data with it.\n"
    "\n"
    "  --cipher          compute, table or hardware\n"
    "  --mode            serial, openmp, mpi (start it with mpirun) or cuda\n"
    "  --key, --iv       32 hexadecimal digits each\n"
    "  --cuda-threads N  threads in a block (default 256)\n"
    "  --time BYTES      print the time that so much made-up data takes\n"
    "  --bench           time every cipher, mode and size; save a table and a plot\n"
    "  --out FOLDER      where to save them (default: the current folder)\n"
    "  --ranks N         ranks for its mpi mode (default: one for each core)\n"
    "  --sizes N         only the N smallest of its 5 sizes\n";

enum { CIPHER, MODE, KEY, IV, CUDA_THREADS, TIME, BENCH, OUT, RANKS, SIZES, HELP, OPTION_COUNT };

static const struct option options[OPTION_COUNT + 1] = {
    {"cipher", required_argument, NULL, CIPHER},
    {"mode", required_argument, NULL, MODE},
    {"key", required_argument, NULL, KEY},
    {"iv", required_argument, NULL, IV},
    {"cuda-threads", required_argument, NULL, CUDA_THREADS},
    {"time", required_argument, NULL, TIME},
    {"bench", no_argument, NULL, BENCH},
    {"out", required_argument, NULL, OUT},
    {"ranks", required_argument, NULL, RANKS},
    {"sizes", required_argument, NULL, SIZES},
    {"help", no_argument, NULL, HELP},
};

/* Each option's text, or NULL. */
static const char *given[OPTION_COUNT];

static void read_options(int count, char **arguments) {
  for (int option; (option = getopt_long(count, arguments, ":h", options, NULL)) != -1;) {
    const char *word = arguments[optind - 1];
    if (option == ':')
      study_fail("%s needs a value", word);
    if (option == '?' && isgraph(optopt))
      study_fail("unknown option -%c: see --help", optopt);
    if (option == '?')
      study_fail("unknown option %.*s: see --help", (int)strcspn(word, "="), word);
    given[option == 'h' ? HELP : option] = optarg ? optarg : "";
  }
}

static void allow_only(unsigned allowed, const char *use) {
  for (int option = 0; option < OPTION_COUNT; option++)
    if (given[option] && option != CUDA_THREADS && !(allowed >> option & 1))
      study_fail("--%s does not go with %s", options[option].name, use);
}

static const char *required(int option) {
  if (!given[option])
    study_fail("--%s is missing: see --help", options[option].name);
  return given[option];
}

static int choice(int option, const char *const *names, int count, const char *listed) {
  for (int i = 0; i < count; i++)
    if (!strcmp(required(option), names[i]))
      return i;
  study_fail("--%s must be %s, not \"%s\"", options[option].name, listed, given[option]);
}

static long number(int option, long most, long otherwise) {
  if (!given[option])
    return otherwise;
  char *end = NULL;
  long value = strtol(given[option], &end, 10);
  if (*end || value < 1 || value > most)
    study_fail("--%s must be a number from 1 to %ld, not \"%s\"", options[option].name, most,
               given[option]);
  return value;
}

/* The message does not quote the value, which may be nearly a real key. */
static void read_hex(int option, uint8_t out[AES_BLOCK]) {
  const char *text = required(option);
  size_t digits = strspn(text, "0123456789abcdefABCDEF");
  if (text[digits])
    study_fail("--%s: character %zu is not a hexadecimal digit", options[option].name, digits + 1);
  if (digits != 2 * AES_BLOCK || !OPENSSL_hexstr2buf_ex(out, AES_BLOCK, NULL, text, '\0'))
    study_fail("--%s needs %d hexadecimal digits, not %zu", options[option].name, 2 * AES_BLOCK,
               digits);
}

static void start_mode(study_job *job) {
  job->cipher = choice(CIPHER, study_cipher_names, CIPHER_COUNT, "compute, table or hardware");
  job->mode = choice(MODE, study_mode_names, MODE_COUNT, "serial, openmp, mpi or cuda");
  const char *obstacle = study_obstacle(job->cipher, job->mode);
  if (obstacle)
    study_fail("cannot use the %s mode: %s", study_mode_names[job->mode], obstacle);
  if (job->mode == MODE_MPI)
    study_mpi_start();
}

/* Hardware threads of one core count once, as they do for mpirun. */
static int count_cores(void) {
  cpu_set_t allowed;
  int threads = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
  FILE *siblings = fopen("/sys/devices/system/cpu/cpu0/topology/thread_siblings", "re");
  int per_core = 0;
  for (int digit; siblings && (digit = fgetc(siblings)) != EOF;)
    if (isxdigit(digit))
      per_core += __builtin_popcount((unsigned)OPENSSL_hexchar2int((unsigned char)digit));
  if (siblings)
    (void)fclose(siblings);
  return per_core > 0 ? (threads + per_core - 1) / per_core : threads;
}

static void run_measurement(study_job *job) {
  study_set_key(job, (const uint8_t *)"a key for timing", (const uint8_t *)"and its counter.");
  if (given[BENCH]) {
    allow_only(1 << BENCH | 1 << OUT | 1 << RANKS | 1 << SIZES, "--bench");
    study_results results = {.sizes = (int)number(SIZES, SIZE_COUNT, SIZE_COUNT),
                             .ranks = (int)number(RANKS, 1 << 20, count_cores()),
                             .cuda_threads = job->cuda_threads};
    study_bench(job, &results, given[OUT] ? given[OUT] : ".");
    return;
  }
  allow_only(1 << CIPHER | 1 << MODE | 1 << TIME, "--time");
  size_t bytes = (size_t)number(TIME, 1L << 40, 0);
  start_mode(job);
  double seconds = study_time(job, bytes);
  if (study_mpi_is_root())
    printf("%.9f s\n", seconds);
}

static void run_on_files(study_job *job, const char *in, const char *out) {
  allow_only(1 << CIPHER | 1 << MODE | 1 << KEY | 1 << IV, "the encryption of a file");
  uint8_t key[AES_BLOCK], iv[AES_BLOCK];
  read_hex(KEY, key);
  read_hex(IV, iv);
  study_set_key(job, key, iv);
  start_mode(job);
  study_data data = study_mpi_is_root() ? study_read_file(in) : (study_data){0};
  study_encrypt(job, data);
  if (study_mpi_is_root())
    study_write_file(out, data.blocks, data.bytes);
  free(data.blocks);
}

int main(int count, char **arguments) {
  read_options(count, arguments);
  if (given[HELP] || count == 1) {
    (void)fputs(usage, given[HELP] ? stdout : stderr);
    return given[HELP] ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  /* So that a limit on file size is an error like a full disk, and the draft is removed. */
  (void)signal(SIGXFSZ, SIG_IGN);
  study_job job = {.cuda_threads = (int)number(CUDA_THREADS, 1024, 256)};
  bool measuring = given[BENCH] || given[TIME];
  if (count - optind != (measuring ? 0 : 2))
    study_fail(measuring ? "--bench and --time take no files" : "give an input and an output file");
  if (measuring)
    run_measurement(&job);
  else
    run_on_files(&job, arguments[optind], arguments[optind + 1]);
  study_mpi_finish();
  return EXIT_SUCCESS;
}
