/* What the parts of aes-study share. */
#ifndef AES_STUDY_STUDY_H
#define AES_STUDY_STUDY_H

#include "aes.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { CIPHER_COMPUTE, CIPHER_TABLE, CIPHER_HARDWARE, CIPHER_COUNT } study_cipher;
typedef enum { MODE_SERIAL, MODE_OPENMP, MODE_MPI, MODE_CUDA, MODE_COUNT } study_mode;

extern const char *const study_cipher_names[CIPHER_COUNT];
extern const char *const study_mode_names[MODE_COUNT];

/* `blocks` is padded to a whole number of blocks, so that no mode deals with a partial one. */
typedef struct {
  uint32_t (*blocks)[4];
  size_t bytes;
} study_data;

typedef struct {
  study_cipher cipher;
  study_mode mode;
  int cuda_threads; /* in a thread block */
  uint8_t key[AES_BLOCK];
  aes_stream stream;
  aes_tables tables;
} study_job;

static inline size_t study_block_count(size_t bytes) {
  return (bytes + AES_BLOCK - 1) / AES_BLOCK;
}

/* Where part `index` starts when `count` blocks are cut into `parts` that differ by one at most. */
static inline size_t study_part_start(size_t count, int parts, int index) {
  return count * (size_t)index / (size_t)parts;
}

/* support.c. Under MPI, a failure ends every rank. */
void study_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void *study_allocate(size_t count, size_t size);
study_data study_read_file(const char *path);
/* Whole or not at all. */
void study_write_file(const char *path, const void *bytes, size_t count);

/* cipher.c */
void study_set_key(study_job *job, const uint8_t key[AES_BLOCK], const uint8_t iv[AES_BLOCK]);
/* On the calling thread, in place. `first` is the place of blocks[0] in the stream. */
void study_encrypt_part(const study_job *job, size_t first, size_t count, uint32_t (*blocks)[4]);

/* modes.c */
/* Why this mode cannot run this cipher here, or NULL if it can. */
const char *study_obstacle(study_cipher cipher, study_mode mode);
int study_openmp_threads(void);
/* In place. Under MPI every rank calls it, and only the root has data. */
void study_encrypt(const study_job *job, study_data data);

/* mpi.c. Without study_mpi_start, the process is its own root. */
void study_mpi_start(void);
void study_mpi_finish(void);
void study_mpi_abort(void);
bool study_mpi_is_root(void);
/* Returns the root's value. */
uint64_t study_mpi_share(uint64_t value);
void study_mpi_encrypt(const study_job *job, study_data data);

/* cuda.cu, if nvcc was found. */
const char *study_cuda_obstacle(void);
const char *study_cuda_device(void);
void study_cuda_encrypt(const study_job *job, study_data data);

#ifdef __cplusplus
}
#endif

#endif
