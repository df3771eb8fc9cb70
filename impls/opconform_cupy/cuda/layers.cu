// What embedding and fully_connected need beside gathers, scatters and products.
#include "packs.cuh"

using Quad = Pack<unsigned, 4>;

// Row `i` of `out` is row `slots[i]` of the table. A slot of -1 stands for zeros.
template <class Word>
__global__ void gather_stored(void* out, const void* table, const Size* __restrict__ slots, Divisor width, Size size) {
  for_each(size, [&](Size at) {
    const Size row = width.divide(at), slot = slots[row];
    ((Word*)out)[at] = slot < 0 ? Word{} : ((const Word*)table)[at + (slot - row) * width.value];
  });
}

// `out` may be `product`.
template <class T>
__global__ void add_bias(T* out, bool add, const Compute<T>* product, const T* bias, Divisor hidden, Size size) {
  const bool aligned = are_aligned(out, product, bias) && hidden.value % PER_PACK<T> == 0;
  for_packs<PER_PACK<T>>(thread_index(), thread_count(), size, aligned, [&](auto width, Size at) {
    constexpr int N = decltype(width)::value;
    auto sum = load<N>(product, at);
    const auto offset = load<N>(bias, at - hidden.divide(at) * hidden.value);
#pragma unroll
    for (int k = 0; k < N; ++k) sum.at[k] += offset.at[k];
    store(out, at, sum, add);
  });
}
