#include "job/host.h"

#include "crypto/kdf.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_boot_id(char *id, size_t capacity) {
  int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  ssize_t bytes = read(file, id, capacity);
  close(file);
  return bytes > 0;
}

void secmpi_host_identify(secmpi_host *self) {
  struct {
    char boot[40];
    uint64_t network;
    char name[HOST_NAME_MAX + 1];
  } facts;
  struct stat network;
  uint8_t hash[SECMPI_HASH_BYTES];
  memset(&facts, 0, sizeof facts);
  bool booted = read_boot_id(facts.boot, sizeof facts.boot);
  bool named = gethostname(facts.name, sizeof facts.name - 1) == 0;
  secmpi_hash(booted ? facts.boot : facts.name, sizeof facts.boot, hash);
  memcpy(self->machine, hash, sizeof self->machine);

  /* A rank that cannot tell where it is shares a host with nobody: that errs towards sealing. */
  if (booted && named && stat("/proc/self/ns/net", &network) == 0) {
    facts.network = network.st_ino;
    secmpi_hash(&facts, sizeof facts, hash);
  } else {
    secmpi_random(hash, sizeof hash);
  }
  memcpy(self->host, hash, sizeof self->host);
}

static bool has_open(bool (*fits)(int folder, const char *descriptor)) {
  DIR *files = opendir("/proc/self/fd");
  bool found = false;
  if (!files)
    return false;
  int folder = dirfd(files);
  for (const struct dirent *file; folder >= 0 && !found && (file = readdir(files));)
    found = fits(folder, file->d_name);
  closedir(files);
  return found;
}

/* InfiniBand, RoCE and EFA share the first name. Omni-Path, Slingshot and Aries follow. */
static bool is_rdma_device(int folder, const char *descriptor) {
  static const char devices[] = "/dev/@(infiniband/uverbs|hfi1|cxi|kgni)*";
  char path[64] = "";
  return readlinkat(folder, descriptor, path, sizeof path - 1) > 0 &&
         fnmatch(devices, path, FNM_EXTMATCH) == 0;
}

/* One without a port has sent nothing: libraries open those to ask about interfaces. */
static bool is_udp_port(int folder, const char *descriptor) {
  (void)folder;
  int file = (int)strtol(descriptor, NULL, 10);
  int protocol;
  struct sockaddr_in6 address = {0}; /* IPv4's has its port in the same place */
  return getsockopt(file, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol}) == 0 &&
         protocol == IPPROTO_UDP &&
         getsockname(file, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
         address.sin6_port;
}

bool secmpi_host_uses_rdma(void) {
  return has_open(is_rdma_device);
}

bool secmpi_host_uses_udp(void) {
  return has_open(is_udp_port);
}
