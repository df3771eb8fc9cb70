// A row that stays in registers between the passes of a kernel, so that memory is read only once.
//
// The threads along x share a row. They are either a power of two within a warp, and then the block has several
// rows along y, or whole warps that make up the block.
#pragma once
#include "packs.cuh"

constexpr int LARGEST_BLOCK = 1024;

// A thread holds this many packs of N elements. primitives/rows.py sizes the blocks by it.
template <int N> constexpr int HELD = N == 1 ? 16 : 4;

// `visit(row, exists)` runs in every thread of a block, even past the last row, since all must take part in shuffles.
template <class F> __device__ void for_rows(Size rows, F visit) {
#pragma unroll 1
  for (Size first = Size(blockIdx.x) * blockDim.y; first < rows; first += Size(gridDim.x) * blockDim.y)
    visit(first + threadIdx.y, first + threadIdx.y < rows);
}

// Combines one value from each of a row's threads. All of them get the same result.
template <class C, class F> __device__ C across_row(C value, C neutral, F combine) {
  const auto across_lanes = [&](C own, unsigned lanes) {
#pragma unroll
    for (unsigned reach = WARP / 2; reach; reach /= 2)
      if (reach < lanes) own = combine(own, __shfl_xor_sync(ALL_LANES, own, reach));
    return own;
  };
  value = across_lanes(value, blockDim.x);
  if (blockDim.x <= WARP) return value;
  __shared__ C of_warp[LARGEST_BLOCK / WARP];
  if (lane_index() == 0) of_warp[threadIdx.x / WARP] = value;
  __syncthreads();  // Every warp has written.
  value = lane_index() < blockDim.x / WARP ? of_warp[lane_index()] : neutral;
  __syncthreads();  // Every warp has read, so the next call may write.
  return across_lanes(value, WARP);
}

template <class C> __device__ C row_total(C value) {
  return across_row(value, C(0), [](C a, C b) { return a + b; });
}

// What does not fit in the registers is the row's tail, which each pass reads again.
template <class T, int N> struct HeldRow {
  using Values = Pack<Compute<T>, N>;

  const T* data;
  Size length;
  int held_length;
  Values held[HELD<N>];

  // All the loads start before the first value is converted.
  __device__ HeldRow(const T* data, Size length)
      : data(data), length(length), held_length(int(lesser<Size>(length, HELD<N> * N * blockDim.x))) {
    Pack<T, N> loaded[HELD<N>] = {};
#pragma unroll
    for (int k = 0; k < HELD<N>; ++k)
      if (place(k) < held_length) loaded[k] = *(const Pack<T, N>*)(data + place(k));
#pragma unroll
    for (int k = 0; k < HELD<N>; ++k) held[k] = converted<Compute<T>>(loaded[k]);
  }

  __device__ static int place(int k) { return (k * blockDim.x + threadIdx.x) * N; }

  // `visit(values, at)` may change the values, and the next pass then sees that.
  template <class F> __device__ void for_held(F visit) {
#pragma unroll
    for (int k = 0; k < HELD<N>; ++k)
      if (place(k) < held_length) visit(held[k], Size(place(k)));
  }

  template <class F> __device__ void for_tail(F visit) const {
    const Size step = blockDim.x * N;
    Size at = place(HELD<N>);
    if (at >= length) return;
    // The next pack is on its way while this one is worked on.
    Pack<T, N> next = *(const Pack<T, N>*)(data + at);
#pragma unroll 1
    for (; at < length; at += step) {
      Values values = converted<Compute<T>>(next);
      if (at + step < length) next = *(const Pack<T, N>*)(data + at + step);
      visit(values, at);
    }
  }

  template <class F> __device__ void for_all(F visit) {
    for_held(visit);
    for_tail(visit);
  }

  template <class F> __device__ Compute<T> mean_of(F term) {
    Compute<T> sum = 0;
    for_all([&](Values& values, Size) {
#pragma unroll
      for (int k = 0; k < N; ++k) sum += term(values.at[k]);
    });
    return row_total(sum) / Compute<T>(length);
  }
};
