// Dense sums and scatter-adds. They add to `sums` atomically, so that long axes can be split.
#include "atomics.cuh"

template <class T> __global__ void widen(Compute<T>* out, const T* values, Size size) {
  for_packs<PER_PACK<T>>(thread_index(), thread_count(), size, are_aligned(out, values), [&](auto width, Size at) {
    store(out, at, load<decltype(width)::value>(values, at), false);
  });
}

template <class T> __global__ void narrow(T* out, bool add, const Compute<T>* sums, Size size) {
  for_packs<PER_PACK<T>>(thread_index(), thread_count(), size, are_aligned(out, sums), [&](auto width, Size at) {
    store(out, at, load<decltype(width)::value>(sums, at), add);
  });
}

template <class To, class From> __global__ void change_precision(To* out, const From* values, Size size) {
  for_each(size, [&](Size at) { out[at] = To(values[at]); });
}

// A warp sums `span` elements of one row.
template <class T>
__global__ void sum_rows(Compute<T>* sums, const T* __restrict__ data, Size rows, Size length, Size span,
                         Divisor spans) {
  for (Size unit = warp_index(); unit < rows * spans.value; unit += warp_count()) {
    const Size row = spans.divide(unit), first = (unit - row * spans.value) * span;
    const T* terms = data + row * length + first;
    const Size count = lesser(span, length - first);
    Compute<T> sum = 0;
    for_packs<PER_PACK<T>>(lane_index(), WARP, count, are_aligned(terms), [&](auto width, Size at) {
      constexpr int N = decltype(width)::value;
      const auto pack = load<N>(terms, at);
#pragma unroll
      for (int k = 0; k < N; ++k) sum = plus(sum, pack.at[k]);
    });
    for (int reach = WARP / 2; reach; reach /= 2) sum = plus(sum, __shfl_xor_sync(ALL_LANES, sum, reach));
    if (lane_index() == 0) add_to(sums + row, sum);
  }
}

// Sums the middle axis of (outer, length, inner). A thread takes `span` steps down adjacent columns.
template <class T>
__global__ void sum_columns(Compute<T>* sums, const T* __restrict__ data, Size outer, Size length, Divisor inner,
                            Size span, Divisor spans) {
  const bool aligned = are_aligned(sums, data) && inner.value % 4 == 0;
  for_packs<4>(thread_index(), thread_count(), outer * spans.value * inner.value, aligned, [&](auto width, Size at) {
    constexpr int N = decltype(width)::value;
    const Size unit = inner.divide(at), column = at - unit * inner.value;
    const Size slab = spans.divide(unit), first = (unit - slab * spans.value) * span;
    const Size last = lesser(first + span, length);
    Pack<Compute<T>, N> sum{};
#pragma unroll 4
    for (Size step = first; step < last; ++step) {
      const auto pack = load<N>(data, (slab * length + step) * inner.value + column);
#pragma unroll
      for (int k = 0; k < N; ++k) sum.at[k] = plus(sum.at[k], pack.at[k]);
    }
    add_to(sums + slab * inner.value + column, sum);
  });
}

// sums[o, positions[i], j] += values[o, i, j], where the middle axis of `sums` has `length`.
template <class T>
__global__ void scatter_add(Compute<T>* sums, const T* __restrict__ values, const Size* __restrict__ positions,
                            Divisor picks, Size length, Divisor inner, Size size) {
  const bool aligned = are_aligned(sums, values) && inner.value % 4 == 0;
  for_packs<4>(thread_index(), thread_count(), size, aligned, [&](auto width, Size at) {
    const Size slice = inner.divide(at), outer = picks.divide(slice);
    const Size target = outer * length + positions[slice - outer * picks.value];
    add_to(sums + at + (target - slice) * inner.value, load<decltype(width)::value>(values, at));
  });
}
