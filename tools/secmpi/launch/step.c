/* secmpi launch-step TUNNEL PATH ARGUMENT...: runs in place of each program that a launcher or its
 * daemon starts, and becomes it. So a launch reads none of the launcher's options, and it does not
 * matter where the user has set the ssh agent or how many programs a job has. */
#include "base/log.h"
#include "base/settings.h"
#include "base/tunnel.h"
#include "command.h"
#include "crypto/munge.h"
#include "crypto/secret.h"
#include "environment.h"
#include "launch/daemon_line.h"
#include "launch/key_source.h"
#include "launchers.h"
#include "prefix.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static bool names_clear_agent(const char *path) {
  return fnmatch("@(rsh|rsh-*|*-rsh|krsh|remsh|qrsh|blaunch|pbs_tmrsh|pbsdsh|llspawn*)",
                 secmpi_path_name(path), FNM_EXTMATCH) == 0;
}

/* Whether it starts a daemon without encrypting what it carries. On Debian rsh may be a link to
 * ssh, and Grid Engine's qrsh is one to qsh. */
static bool speaks_in_clear(const char *agent) {
  char real[PATH_MAX];
  const char *target = realpath(agent, real) ? real : agent;
  return strcmp(secmpi_path_name(target), "ssh") != 0 &&
         (names_clear_agent(agent) || names_clear_agent(target));
}

static secmpi_result feed_to_stdin(const uint8_t *key, size_t bytes) {
  int ends[2];
  if (pipe(ends) != 0 || write(ends[1], key, bytes) != (ssize_t)bytes || close(ends[1]) != 0 ||
      (ends[0] != STDIN_FILENO && (dup2(ends[0], STDIN_FILENO) < 0 || close(ends[0]) != 0)))
    return secmpi_fail("cannot pass on the job's key: %s", strerror(errno));
  return SECMPI_OK;
}

static secmpi_result send_key(const secmpi_tunnel_key *key, const char *agent, bool is_srun,
                              secmpi_words *wrapper) {
  if (key->origin == SECMPI_KEY_FROM_FILE) {
    const char *source = getenv(SECMPI_SOURCE_VARIABLE);
    secmpi_words_add(wrapper, source ? source : SECMPI_SOURCE_FILE);
    return SECMPI_OK;
  }
  if (is_srun && secmpi_munge_offered()) {
    char *credential = NULL;
    SECMPI_TRY(secmpi_munge_wrap(key->key, &credential));
    secmpi_words_take(wrapper, credential);
    return SECMPI_OK;
  }
  if (is_srun || speaks_in_clear(agent))
    return secmpi_fail("%s would carry the job's key in clear. Run `secmpi keygen` and give every "
                       "host the same file, or start the daemons through ssh",
                       agent);
  secmpi_words_add(wrapper, SECMPI_SOURCE_STDIN);
  return feed_to_stdin(key->key, sizeof key->key);
}

/* An unknown name stays behind: it could be a key, set under a guessed name. */
static void add_settings(secmpi_words *wrapper) {
  const secmpi_setting *row;
  for (size_t i = 0; (row = secmpi_settings_row(i)); i++)
    if (getenv(row->name))
      secmpi_words_take(wrapper, secmpi_text_format("%s=%s", row->name, getenv(row->name)));
}

static secmpi_result make_wrapper(const char *tunnel, const char *agent, bool is_srun,
                                  secmpi_words *wrapper) {
  secmpi_words_take(wrapper, secmpi_prefix_path("bin/secmpi"));
  secmpi_words_add(wrapper, "launch-daemon");
  secmpi_tunnel_key *key = secmpi_secret_alloc(sizeof *key);
  secmpi_result result =
      secmpi_tunnel_fetch(tunnel, SECMPI_TUNNEL_ASK_KEY, key, sizeof *key) == sizeof *key
          ? send_key(key, agent, is_srun, wrapper)
          : secmpi_fail("cannot get the job's key from the tunnel: %s", strerror(errno));
  secmpi_secret_free(key, sizeof *key);
  add_settings(wrapper);
  if (speaks_in_clear(agent))
    secmpi_words_add(wrapper, SECMPI_CLEAR_AGENT_VARIABLE "=1");
  secmpi_words_add(wrapper, "--");
  return result;
}

/* The agent's own connections are not the job's. */
static secmpi_result leave_launch(void) {
  char *library = NULL;
  SECMPI_TRY(secmpi_environment_name_launch_library(&library));
  secmpi_environment_drop_preload(library);
  secmpi_environment_set(SECMPI_PRELOAD_VARIABLE, "");
  unsetenv(SECMPI_TUNNEL_VARIABLE);
  unsetenv(SECMPI_SOURCE_VARIABLE);
  free(library);
  return SECMPI_OK;
}

static secmpi_result run(const char *path, char **arguments) {
  execv(path, arguments);
  return secmpi_fail("cannot run %s: %s", path, strerror(errno));
}

static secmpi_result start_daemon(const char *tunnel, const char *agent, char **arguments) {
  bool is_srun = strcmp(secmpi_path_name(agent), "srun") == 0;
  secmpi_words wrapper = {0}, line = {0};
  secmpi_result result = make_wrapper(tunnel, agent, is_srun, &wrapper);
  if (!result.error && !secmpi_daemon_line_wrap(arguments, &wrapper, !is_srun, &line))
    result =
        secmpi_fail("the launcher starts a daemon that is not orted, prted or hydra_pmi_proxy, "
                    "so `secmpi launch` cannot seal its connections");
  if (!result.error)
    result = leave_launch();
  if (!result.error)
    result = run(agent, line.items);
  secmpi_words_free(&wrapper);
  secmpi_words_free(&line);
  return result;
}

int secmpi_command_launch_step(int argc, char **argv) {
  if (argc < 4)
    return secmpi_command_misused("launch", "launch-step is not for direct use");
  const char *tunnel = argv[1];
  char *path = secmpi_path_find_program(argv[2]), **arguments = argv + 3;
  if (!path) {
    secmpi_log_last("cannot find the program %s", argv[2]);
    return SECMPI_EXIT_NOT_FOUND;
  }
  /* The launcher may have given the program the first host's value, or none. */
  secmpi_environment_set(SECMPI_TUNNEL_VARIABLE, tunnel);
  int status = SECMPI_EXIT_OWN_FAILURE;
  if (secmpi_launchers_name_program(path)) {
    secmpi_log_last("%s", run(path, arguments).error);
  } else if (secmpi_daemon_line_is(arguments)) {
    secmpi_log_last("%s", start_daemon(tunnel, path, arguments).error);
  } else {
    secmpi_environment_set(SECMPI_STEP_VARIABLE, tunnel);
    secmpi_environment_latch();
    status = secmpi_run_sealed(path, arguments, NULL);
  }
  free(path);
  return status;
}
