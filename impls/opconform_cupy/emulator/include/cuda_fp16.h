// Stands in for CUDA's header: __half as a storage type, with conversions that round to nearest even.
#pragma once

struct __half {
  unsigned short bits;

  __half() = default;

  __half(float value) {
    const unsigned sign = __float_as_uint(value) >> 16 & 0x8000, magnitude = __float_as_uint(fabsf(value));
    if (value != value) bits = 0x7fff;
    else if (fabsf(value) >= 65520.f) bits = sign | 0x7c00;
    // The last place of 0.5 is that of a subnormal half, so this addition does the rounding.
    else if (fabsf(value) < 0x1p-14f) bits = sign | (__float_as_uint(fabsf(value) + 0.5f) & 0x7ff);
    else bits = sign | (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  }

  operator float() const {
    const unsigned sign = (bits & 0x8000u) << 16, magnitude = bits & 0x7fffu;
    if (magnitude < 0x400) return __uint_as_float(sign | __float_as_uint(magnitude * 0x1p-24f));
    return __uint_as_float(sign | ((magnitude << 13) + ((magnitude >= 0x7c00 ? 224u : 112u) << 23)));
  }
};

using half = __half;

inline __half __float2half(float value) { return value; }
inline float __half2float(__half value) { return value; }
