/* Which modes can run, and the two that need only this process's threads. */
#include "study.h"

const char *const study_mode_names[MODE_COUNT] = {"serial", "openmp", "mpi", "cuda"};

const char *study_obstacle(study_cipher cipher, study_mode mode) {
  if (mode == MODE_OPENMP && study_openmp_threads() == 0)
    return "it was not built, because the compiler lacks OpenMP";
  if (mode != MODE_CUDA)
    return NULL;
  if (cipher == CIPHER_HARDWARE)
    return "the hardware cipher runs only on the CPU";
#ifdef STUDY_WITH_CUDA
  return study_cuda_obstacle();
#else
  return "it was not built, because nvcc was not found or not wanted";
#endif
}

static int count_threads(void) {
  int threads = 0;
#ifdef _OPENMP
#pragma omp parallel reduction(+ : threads)
  threads++;
#endif
  return threads;
}

int study_openmp_threads(void) {
  static int threads;
  if (!threads)
    threads = count_threads();
  return threads;
}

static void encrypt_on_threads(const study_job *job, study_data data) {
  size_t count = study_block_count(data.bytes);
  int parts = study_openmp_threads();
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (int part = 0; part < parts; part++) {
    size_t first = study_part_start(count, parts, part);
    size_t end = study_part_start(count, parts, part + 1);
    study_encrypt_part(job, first, end - first, data.blocks + first);
  }
}

void study_encrypt(const study_job *job, study_data data) {
  if (job->mode == MODE_OPENMP)
    encrypt_on_threads(job, data);
  else if (job->mode == MODE_MPI)
    study_mpi_encrypt(job, data);
#ifdef STUDY_WITH_CUDA
  else if (job->mode == MODE_CUDA)
    study_cuda_encrypt(job, data);
#endif
  else
    study_encrypt_part(job, 0, study_block_count(data.bytes), data.blocks);
}
