/* Bounds-checked reading and writing of little-endian wire fields. A step past the end does
 * nothing, reads zero and sets `overrun`, so one check after the last field covers them all. */
#ifndef SECMPI_BASE_CURSOR_H
#define SECMPI_BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  const uint8_t *at;
  size_t left;
  bool overrun;
} secmpi_reader;

typedef struct {
  uint8_t *at;
  size_t left;
  bool overrun;
} secmpi_writer;

static inline void secmpi_read_bytes(secmpi_reader *reader, void *out, size_t bytes) {
  if (bytes > reader->left) {
    reader->overrun = true;
    memset(out, 0, bytes);
    return;
  }
  memcpy(out, reader->at, bytes);
  reader->at += bytes;
  reader->left -= bytes;
}

static inline void secmpi_write_bytes(secmpi_writer *writer, const void *in, size_t bytes) {
  if (bytes > writer->left) {
    writer->overrun = true;
    return;
  }
  memcpy(writer->at, in, bytes);
  writer->at += bytes;
  writer->left -= bytes;
}

static inline uint32_t secmpi_read_u32(secmpi_reader *reader) {
  uint32_t value;
  secmpi_read_bytes(reader, &value, sizeof value);
  return le32toh(value);
}

static inline void secmpi_write_u32(secmpi_writer *writer, uint32_t value) {
  value = htole32(value);
  secmpi_write_bytes(writer, &value, sizeof value);
}

static inline uint64_t secmpi_read_u64(secmpi_reader *reader) {
  uint64_t value;
  secmpi_read_bytes(reader, &value, sizeof value);
  return le64toh(value);
}

static inline void secmpi_write_u64(secmpi_writer *writer, uint64_t value) {
  value = htole64(value);
  secmpi_write_bytes(writer, &value, sizeof value);
}

/* True if every field was there and nothing is left over. */
static inline bool secmpi_read_finished(const secmpi_reader *reader) {
  return !reader->overrun && !reader->left;
}

#endif
