// The part of CUDA C++ that the emulator knows. As under NVRTC, there is no standard library.
#pragma once
#include "device_math.h"
#include "scheduler.h"

#define __CUDA_ARCH__ 900
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ thread_local
#define __syncthreads() emulator::meet_block(__LINE__)

using size_t = decltype(sizeof 0);
using emulator::blockDim;
using emulator::blockIdx;
using emulator::gridDim;
using emulator::threadIdx;
constexpr int warpSize = 32;

struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(16) double2 { double x, y; };
struct alignas(16) int4 { int x, y, z, w; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

template <class T> T __ldg(const T* address) { return *address; }

namespace emulator {

template <class T> T shuffle(unsigned mask, T value, int source) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  __builtin_memcpy(&value, &meet_warp(mask, bits).values[source], sizeof value);
  return value;
}

inline float flushed(float value) { return fabsf(value) < 0x1p-126f ? copysignf(0, value) : value; }

// One parameter, from the same bytes that the driver would get.
template <class T, size_t PACKED_BYTES> T parameter(const void* packed) {
  static_assert(sizeof(T) == PACKED_BYTES, "the host packs this parameter with another size");
  return *static_cast<const T*>(packed);
}

}  // namespace emulator

inline void __syncwarp(unsigned mask = ~0u) { emulator::meet_warp(mask, 0); }
inline unsigned __ballot_sync(unsigned mask, int vote) { return emulator::meet_warp(mask, vote != 0).nonzero; }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return emulator::shuffle(mask, value, (emulator::lane & -width) | (source & (width - 1)));
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned reach, int width = 32) {
  const int lane = emulator::lane;
  return emulator::shuffle(mask, value, (lane & (width - 1)) + reach < unsigned(width) ? lane + reach : lane);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned reach, int width = 32) {
  const int lane = emulator::lane;
  return emulator::shuffle(mask, value, unsigned(lane & (width - 1)) >= reach ? lane - reach : lane);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
  const int lane = emulator::lane;
  return emulator::shuffle(mask, value, (lane ^ flip) < (lane & -width) + width ? lane ^ flip : lane);
}

// Threads switch only where they wait, so a plain update is atomic. The overloads are those that CUDA has.
#define EMULATOR_ATOMIC(name, T, updated) \
  inline T name(T* address, T value) {    \
    const T old = *address;               \
    *address = updated;                   \
    return old;                           \
  }
#define EMULATOR_INTEGER_ATOMICS(T)                       \
  EMULATOR_ATOMIC(atomicAdd, T, 0ull + old + value)       \
  EMULATOR_ATOMIC(atomicMin, T, min(old, value))          \
  EMULATOR_ATOMIC(atomicMax, T, max(old, value))          \
  EMULATOR_ATOMIC(atomicOr, T, old | value)               \
  EMULATOR_ATOMIC(atomicAnd, T, old & value)              \
  EMULATOR_ATOMIC(atomicExch, T, value)                   \
  inline T atomicCAS(T* address, T expected, T value) {   \
    return atomicExch(address, *address == expected ? value : *address); \
  }
EMULATOR_INTEGER_ATOMICS(int)
EMULATOR_INTEGER_ATOMICS(unsigned)
EMULATOR_INTEGER_ATOMICS(unsigned long long)
EMULATOR_ATOMIC(atomicAdd, double, old + value)
// The hardware flushes subnormals here, whatever the compiler's options.
EMULATOR_ATOMIC(atomicAdd, float, emulator::flushed(emulator::flushed(old) + emulator::flushed(value)))

inline float4 atomicAdd(float4* address, float4 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y), atomicAdd(&address->z, value.z),
          atomicAdd(&address->w, value.w)};
}
