// Atomic sums that keep subnormals.
#pragma once
#include "packs.cuh"

// The hardware's float32 atomic add flushes subnormals. That cannot change the sum when the term is
// at least 2^-100: a subnormal is under half its last place, and cancellation leaves 0 or a normal number.
__device__ inline bool is_tiny(float term) { return fabsf(term) < 0x1p-100f; }

__device__ inline void add_to(float* sum, float term) {
  if (!is_tiny(term)) {
    atomicAdd(sum, term);
  } else if (term != 0) {
    unsigned expected, found = 0;
    do {
      expected = found;
      found = atomicCAS((unsigned*)sum, expected, __float_as_uint(__uint_as_float(expected) + term));
    } while (found != expected);
  }
}

__device__ inline void add_to(double* sum, double term) { atomicAdd(sum, term); }
__device__ inline void add_to(int* sum, int term) { atomicAdd((unsigned*)sum, unsigned(term)); }
__device__ inline void add_to(long long* sum, long long term) {
  atomicAdd((unsigned long long*)sum, (unsigned long long)term);
}

template <class C, int N> __device__ void add_to(C* sums, Pack<C, N> terms) {
#pragma unroll
  for (int k = 0; k < N; ++k) add_to(sums + k, terms.at[k]);
}

#if __CUDA_ARCH__ >= 900
__device__ inline void add_to(float* sums, Pack<float, 4> terms) {
  const float* t = terms.at;
  if (is_tiny(t[0]) || is_tiny(t[1]) || is_tiny(t[2]) || is_tiny(t[3])) add_to<float, 4>(sums, terms);
  else atomicAdd((float4*)sums, make_float4(t[0], t[1], t[2], t[3]));
}
#endif
