// Softmax, layer normalization and RMS normalization over contiguous rows.
// With PACKED, every pointer is aligned to 16 bytes and every row is a whole number of packs.
#include "held_row.cuh"

template <class C, int N> __device__ C greatest_of(C start, const Pack<C, N>& values) {
#pragma unroll
  for (int k = 0; k < N; ++k) start = fmax(start, values.at[k]);
  return start;
}

// Replaces each value by exp(value - shift), and returns their sum.
template <class C, int N> __device__ C exponentiate(Pack<C, N>& values, C shift) {
  C sum = 0;
#pragma unroll
  for (int k = 0; k < N; ++k) sum += values.at[k] = exp(values.at[k] - shift);
  return sum;
}

// The maximum passes over a NaN, but the sum does not, so the whole row becomes NaN.
template <class T, bool PACKED>
__global__ void __launch_bounds__(LARGEST_BLOCK) softmax(T* out, const T* x, Size rows, Size length) {
  using C = Compute<T>;
  constexpr int N = PACKED ? PER_PACK<T> : 1;
  const C lowest = -__uint_as_float(0x7f800000);
  for_rows(rows, [&](Size index, bool exists) {
    HeldRow<T, N> row(x + index * length, exists ? length : 0);
    // The tail's sum follows its maximum so far, which saves reading it a third time.
    C tail_peak = lowest, tail_sum = 0;
    row.for_tail([&](auto& values, Size) {
      const C raised = greatest_of(tail_peak, values), shift = raised == lowest ? 0 : raised;
      tail_sum = tail_sum * exp(tail_peak - shift) + exponentiate(values, shift);
      tail_peak = raised;
    });
    C peak = tail_peak;
    row.for_held([&](auto& values, Size) { peak = greatest_of(peak, values); });
    peak = across_row(peak, lowest, [](C a, C b) { return fmax(a, b); });
    C sum = tail_sum * exp(tail_peak - peak);
    row.for_held([&](auto& values, Size) { sum += exponentiate(values, peak); });
    const C share = 1 / row_total(sum);
    const auto write = [&](auto& values, Size at) {
#pragma unroll
      for (int k = 0; k < N; ++k) values.at[k] *= share;
      store(out + index * length, at, values, false);
    };
    row.for_held(write);
    row.for_tail([&](auto& values, Size at) {
      exponentiate(values, peak);
      write(values, at);
    });
  });
}

// Without `centers` the mean is taken to be 0, which gives RMS normalization. The variance is that of the
// deviations from the mean, so nothing cancels. A step is 0 if all rows share one scale or bias, and else `length`.
// `bias`, `means` and `inverse_deviations` may be null.
template <class T, bool PACKED>
__global__ void __launch_bounds__(LARGEST_BLOCK)
    normalize(T* out, Compute<T>* means, Compute<T>* inverse_deviations, const T* x, const T* scale, Size scale_step,
              const T* bias, Size bias_step, bool centers, Compute<T> epsilon, Size rows, Size length) {
  using C = Compute<T>;
  constexpr int N = PACKED ? PER_PACK<T> : 1;
  for_rows(rows, [&](Size index, bool exists) {
    HeldRow<T, N> row(x + index * length, exists ? length : 0);
    const C mean = centers ? row.mean_of([](C value) { return value; }) : 0;
    const C inverse = 1 / sqrt(row.mean_of([&](C value) { return (value - mean) * (value - mean); }) + epsilon);
    if (exists && threadIdx.x == 0) {
      if (means) means[index] = mean;
      if (inverse_deviations) inverse_deviations[index] = inverse;
    }
    row.for_all([&](auto& values, Size at) {
      const auto factors = load<N>(scale + index * scale_step, at);
#pragma unroll
      for (int k = 0; k < N; ++k) values.at[k] = (values.at[k] - mean) * inverse * factors.at[k];
      if (bias) {
        const auto offsets = load<N>(bias + index * bias_step, at);
#pragma unroll
        for (int k = 0; k < N; ++k) values.at[k] += offsets.at[k];
      }
      store(out + index * length, at, values, false);
    });
  });
}
