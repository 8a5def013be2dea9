/* The data that trials move, and the naive way to encrypt it. */
#ifndef SECMPI_BENCH_PAYLOAD_H
#define SECMPI_BENCH_PAYLOAD_H

#include "crypto/aead.h"

typedef enum { BENCH_PLAIN, BENCH_NAIVE, BENCH_SECMPI, BENCH_WAYS } bench_way;

extern const char *const bench_way_names[BENCH_WAYS];

/* Calls a function of MPI through secmpi, or past it. */
#define BENCH_CALL(way, name, ...)                                                                 \
  ((way) == BENCH_SECMPI ? MPI_##name(__VA_ARGS__) : PMPI_##name(__VA_ARGS__))

/* Messages of one size, side by side, and room for each one's naive ciphertext. */
typedef struct {
  size_t bytes, count;
  uint8_t *plain;
  uint8_t *sealed;
} bench_blocks;

bench_blocks bench_blocks_new(size_t bytes, size_t count);
void bench_blocks_free(bench_blocks *blocks);
void bench_blocks_clear(bench_blocks *blocks);

/* Each block gets a pattern that is unique to this rank and its index. */
void bench_blocks_fill(bench_blocks *blocks, int rank);

/* Whether block `index` equals block `origin` of those that `rank` filled. */
bool bench_blocks_hold(const bench_blocks *blocks, size_t index, int rank, size_t origin);

/* What MPI is given for a block: the ciphertext in the naive way, else the data. */
static inline size_t bench_wire_bytes(const bench_blocks *blocks, bench_way way) {
  return blocks->bytes + (way == BENCH_NAIVE ? SECMPI_TAG_BYTES : 0);
}

static inline uint8_t *bench_wire(const bench_blocks *blocks, size_t index, bench_way way) {
  return (way == BENCH_NAIVE ? blocks->sealed : blocks->plain) +
         (index * bench_wire_bytes(blocks, way));
}

/* One pass through OpenSSL's AES-256-GCM, with the key already expanded and nothing allocated. The
 * key is public and the nonce repeats: this is a yardstick, and protects nothing. */
void bench_naive_seal(bench_blocks *blocks, size_t index);
void bench_naive_open(bench_blocks *blocks, size_t index);

#endif
