/* The steps of GCM on single blocks.
 *
 * A field element is a block with its bytes reversed. Read as an integer, that is GHASH's
 * polynomial with its bits reflected, so carry-less products belong to the reflected modulus
 * P = x^128 + x^127 + x^126 + x^121 + 1 and come out too large by x^127. Reduction divides by
 * x^128, which is cheap because P is 1 in its low 64 bits, and the hash key is stored times x to
 * make up the difference. */
#ifndef SECMPI_CRYPTO_NATIVE_BLOCK_H
#define SECMPI_CRYPTO_NATIVE_BLOCK_H

#include "crypto/native/gcm.h"

#include <immintrin.h>
#include <string.h>

#define BLOCK_TARGET __attribute__((target("avx,aes,pclmul")))
#define BLOCK_INLINE static inline __attribute__((always_inline)) BLOCK_TARGET
#define UNROLL _Pragma("GCC unroll 16")

/* Fixes the order of instructions. Left alone, compilers regroup them and run out of registers. */
#define PIN(value) __asm__ volatile("" : "+x"(value))

/* A function of its own, even with link-time optimisation: its caller wipes its frame. */
#define BLOCK_ENTRY __attribute__((noinline)) BLOCK_TARGET

enum { BLOCK = SECMPI_GCM_BLOCK, ROUNDS = SECMPI_GCM_ROUNDS, SWAP_HALVES = 0x4e };

/* Which halves of its two operands a carry-less multiplication takes. */
enum { LOW_LOW = 0x00, HIGH_LOW = 0x01, LOW_HIGH = 0x10, HIGH_HIGH = 0x11 };

/* The counter of the block that masks the tag. The message's blocks follow it. */
enum { TAG_COUNTER = 1 };

/* low + middle * x^64 + high * x^128: a sum of products that is not yet reduced. */
typedef struct {
  __m128i low, middle, high;
} block_sum;

BLOCK_INLINE __m128i load_block(const void *from) {
  return _mm_loadu_si128(from);
}

BLOCK_INLINE void store_block(void *to, __m128i block) {
  _mm_storeu_si128(to, block);
}

BLOCK_INLINE __m128i reversing_order(void) {
  return _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

BLOCK_INLINE __m128i reverse_block(__m128i block) {
  return _mm_shuffle_epi8(block, reversing_order());
}

BLOCK_INLINE __m128i byte_indices(void) {
  return _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

BLOCK_INLINE __m128i keep_first(__m128i block, size_t bytes) {
  return block & _mm_cmpgt_epi8(_mm_set1_epi8((char)bytes), byte_indices());
}

BLOCK_INLINE uint64_t load_word(const uint8_t *from, size_t bytes) {
  uint64_t word = 0;
  memcpy(&word, from, bytes);
  return word;
}

/* Reads 1 to 16 bytes and no more, with loads that overlap: a copy through memory would stall. */
BLOCK_INLINE __m128i load_partial(const uint8_t *from, size_t bytes) {
  if (bytes > 8)
    return _mm_set_epi64x((long long)(load_word(from + bytes - 8, 8) >> 8 * (BLOCK - bytes)),
                          (long long)load_word(from, 8));
  if (bytes >= 4)
    return _mm_cvtsi64_si128(
        (long long)(load_word(from, 4) | load_word(from + bytes - 4, 4) << 8 * (bytes - 4)));
  return _mm_cvtsi32_si128(from[0] | from[bytes / 2] << 8 * (bytes / 2) |
                           from[bytes - 1] << 8 * (bytes - 1));
}

BLOCK_INLINE void store_both_ends(uint8_t *to, __m128i block, size_t bytes, size_t width) {
  __m128i end =
      _mm_shuffle_epi8(block, _mm_add_epi8(byte_indices(), _mm_set1_epi8((char)(bytes - width))));
  uint64_t last = (uint64_t)_mm_cvtsi128_si64(end);
  uint64_t first = (uint64_t)_mm_cvtsi128_si64(block);
  memcpy(to + bytes - width, &last, width);
  memcpy(to, &first, width);
}

/* Writes 1 to 16 bytes and no more. */
BLOCK_INLINE void store_partial(uint8_t *to, __m128i block, size_t bytes) {
  if (bytes == BLOCK)
    store_block(to, block);
  else if (bytes >= 8)
    store_both_ends(to, block, bytes, 8);
  else if (bytes >= 4)
    store_both_ends(to, block, bytes, 4);
  else if (bytes >= 2)
    store_both_ends(to, block, bytes, 2);
  else
    *to = (uint8_t)_mm_cvtsi128_si32(block);
}

/* The nonce, followed by a counter of zero. */
BLOCK_INLINE __m128i nonce_block(uint64_t position) {
  return _mm_shuffle_epi8(_mm_cvtsi64_si128((long long)position),
                          _mm_setr_epi8(-1, -1, -1, -1, 7, 6, 5, 4, 3, 2, 1, 0, -1, -1, -1, -1));
}

/* Encrypts `count` counter blocks side by side, from TAG_COUNTER on. */
BLOCK_INLINE void encrypt_first_counters(const secmpi_gcm_key *key, __m128i nonce, __m128i *stream,
                                         int count) {
  __m128i whitened = nonce ^ load_block(key->round_keys[0]);
  UNROLL for (int i = 0; i < count; i++) stream[i] =
      whitened ^ _mm_set_epi32((TAG_COUNTER + i) << 24, 0, 0, 0);
  UNROLL for (int round = 1; round < ROUNDS; round++) {
    __m128i round_key = load_block(key->round_keys[round]);
    UNROLL for (int i = 0; i < count; i++) {
      stream[i] = _mm_aesenc_si128(stream[i], round_key);
      PIN(stream[i]);
    }
  }
  UNROLL for (int i = 0; i < count; i++) stream[i] =
      _mm_aesenclast_si128(stream[i], load_block(key->round_keys[ROUNDS]));
}

/* Where H^exponent is kept. Lower powers follow it. */
BLOCK_INLINE const uint8_t *power_at(const secmpi_gcm_key *key, size_t exponent) {
  return (const uint8_t *)key->powers + (SECMPI_GCM_POWERS - exponent) * BLOCK;
}

BLOCK_INLINE void add_product(block_sum *sum, __m128i element, const uint8_t *power) {
  __m128i factor = load_block(power);
  sum->low ^= _mm_clmulepi64_si128(element, factor, LOW_LOW);
  sum->middle ^= _mm_clmulepi64_si128(element, factor, HIGH_LOW) ^
                 _mm_clmulepi64_si128(element, factor, LOW_HIGH);
  sum->high ^= _mm_clmulepi64_si128(element, factor, HIGH_HIGH);
  PIN(sum->low);
  PIN(sum->middle);
  PIN(sum->high);
}

/* Starts a sum with the last term of GHASH. Without associated data, half of that block is zero. */
BLOCK_INLINE block_sum length_product(const secmpi_gcm_key *key, uint64_t bytes) {
  uint64_t bits = 8 * bytes;
  __m128i element = _mm_cvtsi64_si128((long long)bits);
  __m128i factor = load_block(power_at(key, 1));
  return (block_sum){.low = _mm_clmulepi64_si128(element, factor, LOW_LOW),
                     .middle = _mm_clmulepi64_si128(element, factor, LOW_HIGH)};
}

/* P without its x^128 term. */
BLOCK_INLINE __m128i modulus(void) {
  return _mm_set_epi64x((long long)0xc200000000000000U, 1);
}

/* Divides by x^64: adds the multiple of P that clears the low half, and drops that half. */
BLOCK_INLINE __m128i fold_block(__m128i value) {
  return _mm_shuffle_epi32(value, SWAP_HALVES) ^ _mm_clmulepi64_si128(value, modulus(), LOW_HIGH);
}

BLOCK_INLINE __m128i reduce_block(block_sum sum) {
  return sum.high ^ fold_block(sum.middle ^ fold_block(sum.low));
}

BLOCK_INLINE __m128i multiply(__m128i element, const uint8_t *power) {
  block_sum sum = {0};
  add_product(&sum, element, power);
  return reduce_block(sum);
}

BLOCK_INLINE __m128i finish_tag(block_sum sum, __m128i mask) {
  return reverse_block(reduce_block(sum)) ^ mask;
}

BLOCK_INLINE bool tag_matches(__m128i tag, const uint8_t *received) {
  __m128i difference = tag ^ load_block(received);
  return _mm_testz_si128(difference, difference);
}

/* These two handle a message's last 1 to 16 bytes, and return the ciphertext padded with zeros.
 * The tag's place follows the ciphertext, so that side takes a whole block. */
BLOCK_INLINE __m128i seal_last(const uint8_t *in, size_t bytes, __m128i stream, uint8_t *out) {
  __m128i sealed = keep_first(load_partial(in, bytes) ^ stream, bytes);
  store_block(out, sealed);
  return sealed;
}

BLOCK_INLINE __m128i open_last(const uint8_t *in, size_t bytes, __m128i stream, uint8_t *out) {
  __m128i sealed = keep_first(load_block(in), bytes);
  store_partial(out, sealed ^ stream, bytes);
  return sealed;
}

#endif
