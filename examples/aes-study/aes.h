/* AES-128 (FIPS 197) in counter mode, in two forms, for the CPU and the GPU alike.
 *
 * FOR STUDY ONLY. Table look-ups leak the key through cache timing, and counter mode has no
 * integrity.
 *
 * The state is four columns. A column is a 32-bit word with row 0 in its low byte. */
#ifndef AES_STUDY_AES_H
#define AES_STUDY_AES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define AES_SHARED static inline __host__ __device__
#define AES_UNROLL _Pragma("unroll")
#else
#define AES_SHARED static inline __attribute__((always_inline))
#define AES_UNROLL _Pragma("GCC unroll 8")
#endif

enum { AES_BLOCK = 16, AES_ROUNDS = 10 };

typedef struct {
  uint32_t round_keys[AES_ROUNDS + 1][4];
  uint64_t iv_high, iv_low;
} aes_stream;

/* What a byte in each row contributes to its column after SubBytes and MixColumns. */
typedef struct {
  uint32_t by_row[4][256];
} aes_tables;

typedef struct {
  uint32_t at[4];
} aes_columns;

AES_SHARED uint32_t aes_rotate_rows(uint32_t column, int rows) {
  return column >> 8 * rows | column << (-8 * rows & 31);
}

/* Arithmetic in GF(2^8), on each of a column's four bytes. */
AES_SHARED uint32_t aes_double(uint32_t column) {
  return (column & 0x7f7f7f7fU) << 1 ^ (column >> 7 & 0x01010101U) * 0x1b;
}

/* On all 16 bytes at once, which lets a CPU's compiler use vectors. */
AES_SHARED aes_columns aes_multiply(aes_columns a, aes_columns b) {
  aes_columns product = {{0, 0, 0, 0}};
  for (int i = 0; i < 4; i++) {
    AES_UNROLL for (int bit = 0; bit < 8; bit++) {
      product.at[i] ^= a.at[i] & (b.at[i] >> bit & 0x01010101U) * 0xff;
      a.at[i] = aes_double(a.at[i]);
    }
  }
  return product;
}

/* The 254th power: the inverse, and zero for zero. */
AES_SHARED aes_columns aes_invert(aes_columns x) {
  aes_columns x2 = aes_multiply(x, x);
  aes_columns x3 = aes_multiply(x2, x);
  aes_columns x6 = aes_multiply(x3, x3);
  aes_columns x12 = aes_multiply(x6, x6);
  aes_columns x240 = aes_multiply(x12, x3);
  for (int squarings = 0; squarings < 4; squarings++)
    x240 = aes_multiply(x240, x240);
  return aes_multiply(aes_multiply(x240, x12), x2);
}

AES_SHARED aes_columns aes_sub_bytes(aes_columns state) {
  aes_columns rotated = aes_invert(state);
  for (int i = 0; i < 4; i++)
    state.at[i] = rotated.at[i] ^ 0x63636363U;
  for (int turns = 0; turns < 4; turns++)
    for (int i = 0; i < 4; i++) {
      rotated.at[i] = (rotated.at[i] & 0x7f7f7f7fU) << 1 | (rotated.at[i] >> 7 & 0x01010101U);
      state.at[i] ^= rotated.at[i];
    }
  return state;
}

AES_SHARED uint32_t aes_mix_column(uint32_t column) {
  uint32_t next = aes_rotate_rows(column, 1);
  return aes_double(column ^ next) ^ next ^ aes_rotate_rows(column ^ next, 2);
}

/* Column `index` after ShiftRows. */
AES_SHARED uint32_t aes_shifted_column(const uint32_t state[4], int index) {
  return (state[index] & 0xffU) | (state[(index + 1) % 4] & 0xff00U) |
         (state[(index + 2) % 4] & 0xff0000U) | (state[(index + 3) % 4] & 0xff000000U);
}

AES_SHARED void aes_round_computed(uint32_t state[4], const uint32_t key[4], bool last) {
  aes_columns next;
  for (int i = 0; i < 4; i++)
    next.at[i] = aes_shifted_column(state, i);
  next = aes_sub_bytes(next);
  for (int i = 0; i < 4; i++)
    state[i] = (last ? next.at[i] : aes_mix_column(next.at[i])) ^ key[i];
}

/* One column of a round. A byte's entry holds the plain S-box value one row down, so the last
 * round, which does not mix, takes each row from the table of the row above. */
AES_SHARED uint32_t aes_look_up(const aes_tables *tables, const uint32_t state[4], int index,
                                bool last) {
  const uint32_t(*by_row)[256] = tables->by_row;
  uint8_t row0 = (uint8_t)state[index];
  uint8_t row1 = (uint8_t)(state[(index + 1) % 4] >> 8);
  uint8_t row2 = (uint8_t)(state[(index + 2) % 4] >> 16);
  uint8_t row3 = (uint8_t)(state[(index + 3) % 4] >> 24);
  if (last)
    return (by_row[3][row0] & 0xffU) | (by_row[0][row1] & 0xff00U) | (by_row[1][row2] & 0xff0000U) |
           (by_row[2][row3] & 0xff000000U);
  return by_row[0][row0] ^ by_row[1][row1] ^ by_row[2][row2] ^ by_row[3][row3];
}

AES_SHARED void aes_round_looked_up(const aes_tables *tables, uint32_t state[4],
                                    const uint32_t key[4], bool last) {
  const uint32_t before[4] = {state[0], state[1], state[2], state[3]};
  state[0] = aes_look_up(tables, before, 0, last) ^ key[0];
  state[1] = aes_look_up(tables, before, 1, last) ^ key[1];
  state[2] = aes_look_up(tables, before, 2, last) ^ key[2];
  state[3] = aes_look_up(tables, before, 3, last) ^ key[3];
}

/* The column that holds the low 32 bits of a big-endian number. */
AES_SHARED uint32_t aes_column_of(uint64_t number) {
  return (uint32_t)((number >> 24 & 0xff) | (number >> 8 & 0xff00) | (number << 8 & 0xff0000) |
                    number << 24);
}

/* The counter block at `index`. As in OpenSSL, the carry runs through all 128 bits. */
AES_SHARED void aes_counter(const aes_stream *stream, uint64_t index, uint32_t state[4]) {
  uint64_t low = stream->iv_low + index;
  uint64_t high = stream->iv_high + (low < index);
  state[0] = aes_column_of(high >> 32);
  state[1] = aes_column_of(high);
  state[2] = aes_column_of(low >> 32);
  state[3] = aes_column_of(low);
}

/* Encrypts the stream's block `index` in place. Without tables, it computes the rounds. */
AES_SHARED void aes_encrypt_block(const aes_stream *stream, const aes_tables *tables,
                                  uint64_t index, uint32_t block[4]) {
  uint32_t state[4];
  aes_counter(stream, index, state);
  for (int i = 0; i < 4; i++)
    state[i] ^= stream->round_keys[0][i];
  if (tables) {
    for (int round = 1; round < AES_ROUNDS; round++)
      aes_round_looked_up(tables, state, stream->round_keys[round], false);
    aes_round_looked_up(tables, state, stream->round_keys[AES_ROUNDS], true);
  } else {
    for (int round = 1; round <= AES_ROUNDS; round++)
      aes_round_computed(state, stream->round_keys[round], round == AES_ROUNDS);
  }
  for (int i = 0; i < 4; i++)
    block[i] ^= state[i];
}

#endif
