/* secmpi launch, and its counterpart on the other hosts. Each gets the key, starts the host's
 * tunnel, and becomes the launcher or its daemon. So signals, the terminal and the exit status are
 * theirs. */
#include "base/log.h"
#include "base/settings.h"
#include "base/tunnel.h"
#include "command.h"
#include "crypto/kdf.h"
#include "crypto/keyfile.h"
#include "crypto/munge.h"
#include "crypto/secret.h"
#include "environment.h"
#include "launch/key_source.h"
#include "launchers.h"
#include "prefix.h"
#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

/* Above the descriptors that scripts name. */
enum { LIFELINE_MIN = 900 };

static secmpi_result open_door(int *door) {
  uint64_t unique = 0;
  char name[SECMPI_TUNNEL_NAME_MAX];
  struct sockaddr_un address;
  bool drawn = getrandom(&unique, sizeof unique, 0) > 0;
  (void)snprintf(name, sizeof name, "secmpi-tunnel-%016" PRIx64, unique);
  socklen_t length = secmpi_tunnel_address(name, &address);
  *door = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  if (!drawn || *door < 0 || bind(*door, (struct sockaddr *)&address, length) != 0 ||
      listen(*door, SOMAXCONN) != 0)
    return secmpi_fail("cannot make the tunnel's socket: %s", strerror(errno));
  secmpi_environment_set(SECMPI_TUNNEL_VARIABLE, name);
  return SECMPI_OK;
}

/* In a session of its own, the terminal's signals do not reach it. */
static _Noreturn void become_tunnel(char *path, int door, int lifeline) {
  int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 && setsid() >= 0)
    execl(path, path, secmpi_text_format("%d", door), secmpi_text_format("%d", lifeline), NULL);
  secmpi_fatal("cannot run %s: %s", path, strerror(errno));
}

/* The launcher inherits one end of the lifeline, and so does a daemon that forks to detach itself.
 */
static secmpi_result start_tunnel(const secmpi_tunnel_key *key) {
  int door, lifeline[2];
  SECMPI_TRY(open_door(&door));
  if (pipe(lifeline) != 0 || write(lifeline[1], key, sizeof *key) != sizeof *key)
    return secmpi_fail("cannot give the tunnel its key: %s", strerror(errno));
  char *path = secmpi_prefix_path("libexec/secmpi/secmpi-tunnel");
  pid_t child = access(path, X_OK) == 0 ? fork() : -1;
  if (!child) {
    close(lifeline[1]);
    become_tunnel(path, door, lifeline[0]);
  }
  secmpi_result result =
      child < 0 ? secmpi_fail("cannot run %s: %s", path, strerror(errno)) : SECMPI_OK;
  close(door);
  close(lifeline[0]);
  if (fcntl(lifeline[1], F_DUPFD, LIFELINE_MIN) >= 0)
    close(lifeline[1]);
  free(path);
  return result;
}

static secmpi_result prepare(secmpi_result (*get_key)(const char *, secmpi_tunnel_key *),
                             const char *source) {
  char *library = NULL;
  SECMPI_TRY(secmpi_settings_load());
  SECMPI_TRY(secmpi_environment_name_launch_library(&library));
  /* A descriptor of ours must not take the place of a closed one of these three. */
  for (int file = 0; file <= STDERR_FILENO; file++)
    if (fcntl(file, F_GETFD) < 0)
      (void)open("/dev/null", O_RDWR);
  secmpi_tunnel_key *key = secmpi_secret_alloc(sizeof *key);
  secmpi_result result = get_key(source, key);
  if (!result.error)
    result = start_tunnel(key);
  secmpi_secret_free(key, sizeof *key);
  char *command = secmpi_prefix_path("bin/secmpi");
  secmpi_environment_set(SECMPI_COMMAND_VARIABLE, command);
  secmpi_environment_preload(library);
  secmpi_environment_reassure_sanitizer();
  secmpi_environment_set(SECMPI_PRELOAD_VARIABLE, library);
  free(command);
  free(library);
  return result;
}

static secmpi_result read_key_file(const char *path, secmpi_tunnel_key *key) {
  char *whole = secmpi_path_join(secmpi_path_working_folder(), path);
  char *source = secmpi_text_format(SECMPI_SOURCE_FILE "%s", whole);
  secmpi_environment_set(SECMPI_SOURCE_VARIABLE, source);
  free(source);
  free(whole);
  key->origin = SECMPI_KEY_FROM_FILE;
  key->was_named = secmpi_settings.key_file_named;
  return secmpi_keyfile_read(path, key->key);
}

/* A key file that was asked for, or that is there but cannot be used, is never passed over. */
static secmpi_result get_first_key(const char *unused, secmpi_tunnel_key *key) {
  (void)unused;
  if (!secmpi_settings_lack_key_file())
    return read_key_file(secmpi_settings.key_file, key);
  secmpi_random(key->key, sizeof key->key);
  key->origin = SECMPI_KEY_DRAWN;
  return SECMPI_OK;
}

static secmpi_result get_later_key(const char *source, secmpi_tunnel_key *key) {
  if (secmpi_text_starts(source, SECMPI_SOURCE_FILE)) {
    /* Each host may keep it in a home of its own. */
    const char *path = source + strlen(SECMPI_SOURCE_FILE);
    return read_key_file(access(path, F_OK) == 0 ? path : secmpi_settings.key_file, key);
  }
  if (secmpi_text_starts(source, SECMPI_SOURCE_MUNGE)) {
    key->origin = SECMPI_KEY_FROM_MUNGE;
    return secmpi_munge_unwrap(source, key->key);
  }
  key->origin = SECMPI_KEY_DRAWN;
  if (isatty(STDIN_FILENO))
    return secmpi_fail(
        "a terminal would echo the job's key: give the ssh agent -T, or use a key file");
  (void)setvbuf(stdin, NULL, _IONBF, 0);
  if (strcmp(source, SECMPI_SOURCE_STDIN) != 0 || fread(key->key, sizeof key->key, 1, stdin) != 1)
    return secmpi_fail("the job's key did not arrive: the ssh agent must pass on its standard "
                       "input, as `ssh -n` does not. Or else use a key file");
  return SECMPI_OK;
}

/* A script is taken on trust: unless it runs a launcher that we know, MPI stays latched. */
static secmpi_result vet_launcher(const char *path) {
  char real[PATH_MAX];
  secmpi_image launcher, runtime;
  if (!realpath(path, real))
    return secmpi_fail("cannot run %s: %s", path, strerror(errno));
  if (strcmp(secmpi_path_name(real), "srun") == 0)
    return secmpi_fail("srun's own connections are Slurm's, so `secmpi launch` cannot seal them. "
                       "Use `secmpi launch mpirun` inside the allocation, or `srun secmpi run`");
  if (secmpi_image_open(&launcher, real).error)
    return SECMPI_OK;
  secmpi_result result = secmpi_preload_open_runtime(&runtime, secmpi_mpis_at(0));
  if (!result.error) {
    const char *obstacle = secmpi_launchers_name_program(real)
                               ? secmpi_preload_obstacle(&launcher, &runtime)
                               : "is not the mpirun or mpiexec of Open MPI or MPICH";
    if (obstacle)
      result = secmpi_fail("%s %s, so `secmpi launch` cannot seal its job", path, obstacle);
    secmpi_image_close(&runtime);
  }
  secmpi_image_close(&launcher);
  return result;
}

static int become(char **arguments, secmpi_result (*get_key)(const char *, secmpi_tunnel_key *),
                  const char *source) {
  char *path = secmpi_path_find_program(arguments[0]), host[HOST_NAME_MAX + 1] = "";
  int status = path ? SECMPI_EXIT_CANNOT_RUN : SECMPI_EXIT_NOT_FOUND;
  secmpi_result result =
      path ? vet_launcher(path) : secmpi_fail("cannot find the launcher %s", arguments[0]);
  if (!result.error) {
    status = SECMPI_EXIT_OWN_FAILURE;
    result = prepare(get_key, source);
  }
  if (path && !result.error) {
    secmpi_environment_latch();
    execv(path, arguments);
    status = SECMPI_EXIT_CANNOT_RUN;
    result = secmpi_fail("cannot run %s: %s", path, strerror(errno));
  }
  if (source)
    gethostname(host, sizeof host - 1);
  secmpi_log_last("%s%s%s", host, *host ? ": " : "", result.error);
  free(path);
  return status;
}

int secmpi_command_launch(int argc, char **argv) {
  int first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
  if (argc <= first)
    return secmpi_command_misused("launch", "launch needs a launcher, such as mpirun");
  if (first == 1 && argv[1][0] == '-')
    return secmpi_command_misused("launch", "unknown option %s", argv[1]);
  return become(argv + first, get_first_key, NULL);
}

/* launch-daemon SOURCE [SETTING=VALUE...] -- DAEMON ARGUMENT... */
int secmpi_command_launch_daemon(int argc, char **argv) {
  int at = 2;
  for (; at < argc && strchr(argv[at], '='); at++)
    putenv(argv[at]);
  if (at + 1 >= argc || strcmp(argv[at], "--") != 0)
    return secmpi_command_misused("launch", "launch-daemon is not for direct use");
  return become(argv + at + 1, get_later_key, argv[1]);
}
