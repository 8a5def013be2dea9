/* Messages of one to five blocks, where latency is everything: all counter blocks go through AES
 * side by side, and one reduction serves the whole hash. */
#include "crypto/native/gcm.h"

#if SECMPI_GCM_BUILT
#include "crypto/native/block.h"

enum { MOST_BLOCKS = SECMPI_GCM_SHORT_MAX / BLOCK };

BLOCK_ENTRY void secmpi_gcm_prepare(secmpi_gcm_key *key, uint64_t position) {
  __m128i stream[1 + MOST_BLOCKS];
  encrypt_first_counters(key, nonce_block(position), stream, 1 + MOST_BLOCKS);
  UNROLL for (int i = 0; i <= MOST_BLOCKS; i++) store_block(key->prepared[i], stream[i]);
  key->prepared_position = position;
}

BLOCK_INLINE void get_stream(const secmpi_gcm_key *key, uint64_t position, __m128i *stream,
                             int count) {
  if (position == key->prepared_position)
    UNROLL for (int i = 0; i < count; i++) stream[i] = load_block(key->prepared[i]);
  else
    encrypt_first_counters(key, nonce_block(position), stream, count);
}

/* `whole` is the number of blocks before the last, here and below. */
BLOCK_INLINE void seal_short(const secmpi_gcm_key *key, uint64_t position, const uint8_t *first,
                             const uint8_t *rest, size_t bytes, uint8_t *out, size_t whole) {
  __m128i stream[1 + MOST_BLOCKS];
  get_stream(key, position, stream, (int)whole + 2);
  block_sum sum = length_product(key, bytes);
  UNROLL for (size_t i = 0; i <= whole; i++) {
    const uint8_t *in = i ? rest + (i - 1) * BLOCK : first;
    __m128i sealed;
    if (i < whole) {
      sealed = load_block(in) ^ stream[1 + i];
      store_block(out + i * BLOCK, sealed);
    } else {
      sealed = seal_last(in, bytes - i * BLOCK, stream[1 + i], out + i * BLOCK);
    }
    add_product(&sum, reverse_block(sealed), power_at(key, whole + 2 - i));
  }
  store_block(out + bytes, finish_tag(sum, stream[0]));
}

BLOCK_INLINE bool open_short(const secmpi_gcm_key *key, uint64_t position, const uint8_t *in,
                             size_t bytes, uint8_t *out, size_t whole) {
  __m128i stream[1 + MOST_BLOCKS];
  get_stream(key, position, stream, (int)whole + 2);
  block_sum sum = length_product(key, bytes);
  UNROLL for (size_t i = 0; i <= whole; i++) {
    __m128i sealed;
    if (i < whole) {
      sealed = load_block(in + i * BLOCK);
      store_block(out + i * BLOCK, sealed ^ stream[1 + i]);
    } else {
      sealed = open_last(in + i * BLOCK, bytes - i * BLOCK, stream[1 + i], out + i * BLOCK);
    }
    add_product(&sum, reverse_block(sealed), power_at(key, whole + 2 - i));
  }
  return tag_matches(finish_tag(sum, stream[0]), in + bytes);
}

#define DEFINE_SHORT(N)                                                                            \
  BLOCK_ENTRY void secmpi_gcm_seal_##N(const secmpi_gcm_key *key, uint64_t position,               \
                                       const uint8_t *first, const uint8_t *rest, size_t bytes,    \
                                       uint8_t *out) {                                             \
    seal_short(key, position, first, rest, bytes, out, N);                                         \
  }                                                                                                \
  BLOCK_ENTRY bool secmpi_gcm_open_##N(const secmpi_gcm_key *key, uint64_t position,               \
                                       const uint8_t *in, size_t bytes, uint8_t *out) {            \
    return open_short(key, position, in, bytes, out, N);                                           \
  }
SECMPI_AEAD_FOR_EACH_FIXED(DEFINE_SHORT)

#endif
