#include "model/profile.h"

const secmpi_profile *secmpi_profile_builtin(void) {
  static const secmpi_profile profile = {
      .seal = {60, 0.16},
      .open = {60, 0.16},
      .copy_per_byte = 0.04,
      .workers = 3,
      .worker_speed = 0.9,
      .handoff = 400,
      .wake = 15000,
      .links[SECMPI_LINK_LOCAL] = {.latency = 200,
                                   .eager_limit = 4040,
                                   .handshake = 500,
                                   .eager = {.send = {150, 0.08}, .receive = {150, 0.08}},
                                   .rendezvous = {.send = {400, 0}, .receive = {1500, 0.12}}},
      .links[SECMPI_LINK_REMOTE] = {.latency = 3000,
                                    .per_byte = 0.32,
                                    .eager_limit = 65480,
                                    .handshake = 20000,
                                    .eager = {.send = {4000, 0.12}, .receive = {2000, 0.12}},
                                    .rendezvous = {.send = {15000, 0.15},
                                                   .receive = {12000, 0.12}}},
  };
  return &profile;
}
