// Small kernels whose results CUDA defines, and some whose behaviour it leaves undefined.
#include <cuda_fp16.h>

__global__ void coordinates(int* out) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  atomicAdd(out + block * blockDim.x * blockDim.y * blockDim.z + thread, 1000 * block + thread);
}

__global__ void reverse(int* out, bool synchronizes) {
  __shared__ int tile[96];
  tile[threadIdx.x] = blockIdx.x * 96 + threadIdx.x;
  if (synchronizes) __syncthreads();
  out[blockIdx.x * 96 + threadIdx.x] = tile[95 - threadIdx.x];
}

__global__ void leftover(int* out) {
  __shared__ int cell;
  out[blockIdx.x] = cell;
  cell = 0;
}

__global__ void exchanges(long long* out) {
  const long long own = (1ll << 40) + threadIdx.x;
  long long* row = out + 6 * threadIdx.x;
  row[0] = __shfl_sync(~0u, own, 3, 8);
  row[1] = __shfl_down_sync(~0u, own, 5);
  row[2] = __shfl_up_sync(~0u, own, 2, 16);
  row[3] = __shfl_xor_sync(~0u, own, 9);
  row[4] = __ballot_sync(~0u, threadIdx.x % 3 == 0);
  if (threadIdx.x % 32 < 16) row[5] = __shfl_sync(0x0000ffffu, own, 1);
  else row[5] = __shfl_sync(0xffff0000u, own, 17);
}

__global__ void early_return(int* out) {
  if (threadIdx.x >= 40) return;
  __syncthreads();
  atomicAdd(out, 1);
}

__global__ void divergent_barrier() {
  if (threadIdx.x < 40) __syncthreads();
  else __syncthreads();
}

__global__ void divergent_shuffle() {
  if (threadIdx.x % 2) __shfl_sync(~0u, 1, 0);
  __syncthreads();
}

__global__ void write_at(int* out, long long at) { out[at] = 1; }

__global__ void write_four(float* out) { *(float4*)out = make_float4(1, 2, 3, 4); }

__global__ void add_atomically(float* sum, float term) { atomicAdd(sum, term); }

template <class To, class From> __global__ void convert(To* out, const From* __restrict__ values, unsigned size) {
  for (unsigned at = threadIdx.x; at < size; at += blockDim.x) out[at] = To(values[at]);
}

__global__ void echo(double* out, signed char small, float single, bool flag, long long large, __half tiny) {
  out[0] = small, out[1] = single, out[2] = flag, out[3] = large, out[4] = float(tiny);
}
