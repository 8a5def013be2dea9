/* The CUDA mode: one thread for each block of data. */
#include "study.h"

#include <cuda_runtime.h>
#include <stdio.h>

static void require(cudaError_t error, const char *what) {
  if (error != cudaSuccess)
    study_fail("CUDA failed to %s: %s", what, cudaGetErrorString(error));
}

static __device__ void encrypt_own_block(const aes_stream *stream, const aes_tables *tables,
                                         uint4 *blocks, size_t count) {
  size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count)
    return;
  uint4 loaded = blocks[index];
  uint32_t block[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
  aes_encrypt_block(stream, tables, index, block);
  blocks[index] = make_uint4(block[0], block[1], block[2], block[3]);
}

static __global__ void encrypt_computing(aes_stream stream, uint4 *blocks, size_t count) {
  encrypt_own_block(&stream, NULL, blocks, count);
}

/* Neighbouring threads look up unrelated entries, which shared memory serves best. */
static __global__ void encrypt_looking_up(aes_stream stream, const aes_tables *tables,
                                          uint4 *blocks, size_t count) {
  __shared__ aes_tables nearby;
  for (unsigned i = threadIdx.x; i < 4 * 256; i += blockDim.x)
    nearby.by_row[i / 256][i % 256] = tables->by_row[i / 256][i % 256];
  __syncthreads();
  encrypt_own_block(&stream, &nearby, blocks, count);
}

const char *study_cuda_obstacle(void) {
  static char reason[256];
  int devices = 0;
  cudaError_t error = cudaGetDeviceCount(&devices);
  if (error == cudaSuccess && devices > 0)
    return NULL;
  snprintf(reason, sizeof reason, "it was compiled, but there is no usable GPU (%s)",
           cudaGetErrorString(error == cudaSuccess ? cudaErrorNoDevice : error));
  return reason;
}

const char *study_cuda_device(void) {
  static cudaDeviceProp properties;
  require(cudaGetDeviceProperties(&properties, 0), "describe the GPU");
  return properties.name;
}

static void *copy_to_gpu(const void *from, size_t bytes) {
  void *copy = NULL;
  require(cudaMalloc(&copy, bytes), "allocate GPU memory");
  require(cudaMemcpy(copy, from, bytes, cudaMemcpyHostToDevice), "copy to the GPU");
  return copy;
}

void study_cuda_encrypt(const study_job *job, study_data data) {
  size_t count = study_block_count(data.bytes);
  if (count == 0)
    return;
  unsigned threads = (unsigned)job->cuda_threads;
  unsigned grid = (unsigned)((count + threads - 1) / threads);
  if ((size_t)grid * threads < count)
    study_fail("%zu bytes need more than %u threads a block", data.bytes, threads);
  uint4 *blocks = (uint4 *)copy_to_gpu(data.blocks, count * AES_BLOCK);
  aes_tables *tables = NULL;
  if (job->cipher == CIPHER_TABLE) {
    tables = (aes_tables *)copy_to_gpu(&job->tables, sizeof job->tables);
    encrypt_looking_up<<<grid, threads>>>(job->stream, tables, blocks, count);
  } else {
    encrypt_computing<<<grid, threads>>>(job->stream, blocks, count);
  }
  require(cudaGetLastError(), "start the kernel");
  require(cudaMemcpy(data.blocks, blocks, count * AES_BLOCK, cudaMemcpyDeviceToHost),
          "run the kernel and copy its result");
  require(cudaFree(tables), "free GPU memory");
  require(cudaFree(blocks), "free GPU memory");
}
