// Sums of any number of tensors.
#include "pattern.cuh"

// Adds up to four terms to `carried`; any of these may be null. The sum goes to `out`, which may be a term,
// or without one to `sums`, which may be `carried`.
template <class T>
__global__ void add_group(T* out, bool add, Compute<T>* sums, const Compute<T>* carried, const T* a, const T* b,
                          const T* c, const T* d, Size size) {
  const bool aligned = are_aligned(out, sums, carried, a, b, c, d);
  for_packs<PER_PACK<T>>(thread_index(), thread_count(), size, aligned, [&](auto width, Size at) {
    constexpr int N = decltype(width)::value;
    auto sum = load_or_zeros<N>(carried, at);
    const auto w = load_or_zeros<N>(a, at), x = load_or_zeros<N>(b, at);
    const auto y = load_or_zeros<N>(c, at), z = load_or_zeros<N>(d, at);
#pragma unroll
    for (int k = 0; k < N; ++k) sum.at[k] = plus(sum.at[k], plus(plus(w.at[k], x.at[k]), plus(y.at[k], z.at[k])));
    if (out) store(out, at, sum, add);
    else store(sums, at, sum, false);
  });
}

// A tensor stores each cell at most once, so these additions need not be atomic.
template <class T> __global__ void add_stored(Compute<T>* sums, const T* values, Pattern pattern, Size size) {
  const Size width = pattern.width.value;
  const auto add = [&](Size cell, Size entry) { sums[cell] = plus(sums[cell], Compute<T>(values[entry])); };
  if (pattern.indptr.data) {
    for_entries(pattern, [&](Size row, Size entry) { add(row * width + pattern.indices[entry], entry); });
    return;
  }
  for_each(size, [&](Size entry) {
    const Size slot = pattern.width.divide(entry);
    add((pattern.indices[slot] - slot) * width + entry, entry);
  });
}
