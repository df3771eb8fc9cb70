// Element types and their arithmetic.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

using Size = long long;

template <class T> struct Widened { using type = T; };
template <> struct Widened<__half> { using type = float; };
template <> struct Widened<__nv_bfloat16> { using type = float; };
template <> struct Widened<signed char> { using type = int; };
template <> struct Widened<unsigned char> { using type = int; };

// The type that arithmetic on T is done in. Each of them has an atomic add.
template <class T> using Compute = typename Widened<T>::type;

template <class C> constexpr bool is_integer = C(1) / C(2) == C(0);

template <class C> __device__ C lesser(C a, C b) { return b < a ? b : a; }

// Signed overflow is undefined, so integers wrap by way of the unsigned type.
template <class C> __device__ C plus(C a, C b) {
  if constexpr (is_integer<C>) return C((unsigned long long)a + (unsigned long long)b);
  else return a + b;
}

template <class C> __device__ C times(C a, C b) {
  if constexpr (is_integer<C>) return C((unsigned long long)a * (unsigned long long)b);
  else return a * b;
}

template <class C> __device__ C quotient(C a, C b) {
  if constexpr (is_integer<C>) return b == -1 ? times(a, b) : a / b;
  else return a / b;
}

// A length that kernels divide by. Division is slow on a GPU, so the host supplies a reciprocal.
struct Divisor {
  Size value;
  unsigned magic, shift;

  __device__ Size divide(Size n) const {
    if ((n | value) >> 31) return n / value;
    return (__umulhi(unsigned(n), magic) + unsigned(n)) >> shift;
  }
};

// Tests values of any type against zero by their bits. `mask` leaves out the sign of a float.
struct Truth {
  const void* data;
  unsigned long long mask;
  Size bytes;

  template <class Word> __device__ bool holds(Word word) const { return (word & Word(mask)) != 0; }

  __device__ bool operator[](Size at) const {
    if (bytes == 4) return holds(((const unsigned*)data)[at]);
    if (bytes == 8) return holds(((const unsigned long long*)data)[at]);
    if (bytes == 2) return holds(((const unsigned short*)data)[at]);
    return holds(((const unsigned char*)data)[at]);
  }
};
