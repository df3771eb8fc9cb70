// Stands in for CUDA's header: __nv_bfloat16 as a storage type, with conversions that round to nearest even.
#pragma once

struct __nv_bfloat16 {
  unsigned short bits;

  __nv_bfloat16() = default;

  __nv_bfloat16(float value) {
    const unsigned word = __float_as_uint(value);
    bits = value != value ? 0x7fff : (word + 0x7fff + (word >> 16 & 1)) >> 16;
  }

  operator float() const { return __uint_as_float(unsigned(bits) << 16); }
};

inline __nv_bfloat16 __float2bfloat16(float value) { return value; }
inline float __bfloat162float(__nv_bfloat16 value) { return value; }
